package contextmgr

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/internal/view/clip"
)

// prune carries out the approved suggestions. With HoldPrunes it waits until
// they pay, unless the cache is about to break anyway.
func (d *draft) prune(before rendering, breaking bool) {
	if !d.c.hasApproved() {
		return
	}
	trial := d.clone()
	ed := trial.pruneEdit()
	if ed != nil {
		trial.add(ed)
		if d.c.cfg.HoldPrunes && !breaking && !trial.repays(ed, before) {
			return
		}
	}
	*d = *trial
}

// pruning is the approved suggestions on their way to becoming an edit.
type pruning struct {
	*draft
	edit *edit

	open            map[ID]suggested
	request, newest *entry

	// waiting holds those that can go only with others that are still pending.
	waiting map[ID]bool
}

// pruneEdit settles each approved suggestion, and returns the edit, if any.
func (d *draft) pruneEdit() *edit {
	ed := &edit{Kind: EditPrune, Reason: "suggested by the model"}
	p := pruning{
		draft: d, edit: ed, open: map[ID]suggested{}, waiting: map[ID]bool{},
		request: currentRequest(d.visible), newest: newestEntry(d.visible),
	}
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
	ed.Text, ed.Anchor = d.breadcrumbText(ed.From), d.anchor(ed.Messages[len(ed.Messages)-1])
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
	for _, e := range s.entries {
		if !p.approved(e) {
			continue
		}
		id, cuts, cause := e.msg.ID, outputCuts(e), p.objection(s, e)
		switch {
		case cause == "" && len(cuts) > 0 && !e.stubbed():
			ed.Messages, ed.Cuts = append(ed.Messages, id), append(ed.Cuts, cuts...)
		case cause == "" && s.any(p.pending):
			p.waiting[id] = true
		default:
			cause = cmp.Or(cause, "a tool call and its results go together, and not all were suggested")
			p.events = append(p.events, rejection(id, p.open[id].Confidence, cause))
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

// stubbed reports whether the entry holds nothing but stubs for tool output.
func (e *entry) stubbed() bool {
	stub := outputStub(e.msg.ID)
	return len(e.cuts()) > 0 && !slices.ContainsFunc(e.current().Parts, func(p Part) bool { return p.Text != stub })
}

// objection says why an entry must stay as it is in its step.
func (p *pruning) objection(s *step, e *entry) string {
	switch {
	case e.untouchable():
		return objection(e)
	case slices.Contains(s.entries, p.newest):
		return "it is in the newest step"
	case e == p.request:
		return "it is the current request"
	case s.open():
		return "its tool call is still running"
	case e.restored && s.hold != free:
		return "it was restored"
	case s.hold == free || e.msg.answersCall():
		return ""
	case e.spoken():
		return "the user's first request and short messages stay word for word"
	}
	return "its step holds a message that must stay"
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
	if tokens, most := d.c.counter.Count(summary), d.room()/3; tokens > most {
		summary = clip.Text(summary, len(summary)*most/tokens, ellipsis)
	}
	return text(summary)
}

// repays reports whether a prune should be made now. Nobody knows how many
// turns are left, so it waits until holding the text has cost as much as
// writing the cache again would, which is never worse than twice the best.
func (d *draft) repays(ed *edit, before rendering) bool {
	c := d.c
	read, write := c.prices.CacheRead, c.prices.CacheWrite
	if write == 0 {
		read, write = 0.1, 1.25
	}
	after := c.render(&d.board, d.tagged)
	unsent := max(0, before.total-c.lastTurn().Counted)
	rewritten := max(0, after.total-unsent-after.sharedTokens(before))
	requests := 1
	for _, t := range slices.Backward(c.turns) {
		if t.After < ed.From[0].Reply {
			break
		}
		if t.After != c.tail() {
			requests++
		}
	}
	return float64(requests*ed.Saved)*read >= float64(c.currentScale().size(rewritten))*(write-read)
}
