package contextmgr

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

func (k *compaction) shouldPrune() bool { return k.in.hasApproved() || k.in.lacksLedger() }

// prune carries out the approved suggestions. They may wait until they pay,
// unless the cache is about to break anyway.
func (k *compaction) prune() {
	if k.in.hasApproved() {
		trial := k.clone()
		ed := trial.pruneEdit()
		if ed != nil {
			trial.add(ed)
		}
		if ed == nil || k.over || k.triggered || !trial.waits(ed, k.before) {
			k.draft, k.pruned = trial, trial.clone()
		}
	}
	if len(k.edits) > 0 || k.in.lacksLedger() {
		k.reassess()
	}
}

// pruning is the approved suggestions on their way to becoming an edit.
type pruning struct {
	*draft
	edit *edit

	open map[ID]suggested

	// waiting holds those that can go only with others that are still pending.
	waiting map[ID]bool
}

// pruneEdit settles each approved suggestion, and returns the edit, if any.
func (d *draft) pruneEdit() *edit {
	ed := &edit{Kind: EditPrune, Reason: "suggested by the model"}
	p := pruning{draft: d, edit: ed, open: map[ID]suggested{}, waiting: map[ID]bool{}}
	for s := range live(d.proposals) {
		p.open[s.Message] = s
	}
	for _, s := range d.steps() {
		if s.any(p.approved) {
			p.settle(s)
		}
	}
	slices.Sort(ed.Messages)
	ed.From, d.proposals = p.split()
	if len(ed.Messages) == 0 {
		return nil
	}
	ed.Text, ed.Anchor = d.breadcrumbText(ed.From), d.breadcrumbAnchor(ed.Messages[len(ed.Messages)-1])
	return ed
}

func (p *pruning) pending(e *entry) bool { return p.open[e.msg.ID].Pending }

func (p *pruning) approved(e *entry) bool {
	s, ok := p.open[e.msg.ID]
	return ok && !s.Pending
}

// settle hides the whole step if it may, or else puts stubs in place of its
// approved results.
func (p *pruning) settle(s *step) {
	ed := p.edit
	// A result that is only a stub already does not keep its call in view.
	if s.hold == free && !s.any(func(e *entry) bool { return !p.approved(e) && !e.stubbed() }) {
		ed.Messages = append(ed.Messages, idsOf(s.entries)...)
		return
	}
	tools := s.tools()
	for _, e := range s.entries {
		if !p.approved(e) {
			continue
		}
		id, cuts, cause := e.msg.ID, p.in.outputCuts(e, tools, nil), p.whyKeep(s, e)
		switch {
		case cause == "" && len(cuts) > 0 && !e.stubbed():
			ed.Messages, ed.Cuts = append(ed.Messages, id), append(ed.Cuts, cuts...)
		case cause == "" && s.any(p.pending):
			p.waiting[id] = true
		default:
			cause = cmp.Or(cause, "a tool call and its results go together, and not all were approved")
			p.rejections = append(p.rejections, rejection(id, p.open[id].Confidence, cause))
		}
	}
}

// split returns the proposals that the edit carries out, and those that stay open.
func (p *pruning) split() (carriedOut, remaining []proposal) {
	done := func(s suggested) bool {
		_, found := slices.BinarySearch(p.edit.Messages, s.Message)
		return found
	}
	stays := func(s suggested) bool {
		return !done(s) && (s.Pending || p.waiting[s.Message]) && find(p.visible, s.Message) != nil
	}
	for _, one := range p.proposals {
		if one.Shelved {
			remaining = append(remaining, one)
			continue
		}
		carriedOut = append(carriedOut, filterSuggestions([]proposal{one}, done)...)
		remaining = append(remaining, filterSuggestions([]proposal{one}, stays)...)
	}
	return carriedOut, remaining
}

// breadcrumbText returns the newest summary that the model wrote, cut down to
// a size that cannot crowd out the conversation.
func (d *draft) breadcrumbText(from []proposal) text {
	var summary string
	if d.breadcrumb != nil {
		summary = string(d.breadcrumb.Text)
	}
	for _, p := range from {
		if p.Summary != "" {
			summary = string(p.Summary)
		}
	}
	if tokens, most := d.in.counter.Count(summary), portion(d.room(), tuning.breadcrumbRoom); tokens > most {
		summary = clip.Text(summary, len(summary)*most/tokens, markup.Ellipsis)
	}
	return text(d.in.withhold(summary))
}

// waits reports whether a prune should be put off: with HoldPrunes, or if it takes
// only stubs and their calls. Nobody knows how many turns are left, so it
// waits until holding the text has cost as much as writing the cache again would,
// which is never worse than twice the best.
func (d *draft) waits(ed *edit, before rendering) bool {
	p := d.in
	whole := func(id ID) bool { e := find(p.entries, id); return !e.stubbed() && !e.msg.has(PartToolCall) }
	const leastCached = 1024 // providers cache no shorter prompt
	if p.cold || p.lastTurn().Sent < leastCached || !p.cfg.HoldPrunes && slices.ContainsFunc(ed.Messages, whole) {
		return false
	}
	read, write := p.prices.CacheRead, p.prices.CacheWrite
	if write == 0 {
		read, write = tuning.cacheRead, tuning.cacheWrite
	}
	// The record changes too, and may stand far earlier than what is pruned.
	recorded := d.clone()
	recorded.writeLedger()
	after := p.render(&recorded.layout, d.tagged)
	unsent := max(0, before.total-p.lastTurn().Counted)
	rewritten := max(0, after.total-unsent-after.sharedTokens(before))
	requests := 1
	for _, t := range slices.Backward(p.turns) {
		if t.After < ed.From[0].Reply {
			break
		}
		if t.After != p.tail() {
			requests++
		}
	}
	return float64(requests*(before.total-after.total))*read < float64(rewritten)*(write-read)
}

// stubbed reports whether the entry holds nothing but stubs for tool output.
func (e *entry) stubbed() bool {
	return len(e.cuts()) > 0 && !slices.ContainsFunc(e.current().Parts, func(p Part) bool { return !markup.IsStub(p.Text, int(e.msg.ID)) })
}

// breadcrumbAnchor would sooner go on to the user's next message than back before a
// tool loop, which would break more of the cache.
func (d *draft) breadcrumbAnchor(id ID) ID {
	for from, _ := search(d.visible, id+1); d.anchor(id) < id && from < len(d.visible); from++ {
		if next := d.visible[from].msg.ID - 1; d.visible[from].standsAlone() && d.anchor(next) == next {
			return next
		}
	}
	return d.anchor(id)
}
