package plan

import (
	"cmp"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// prune carries out the approved suggestions. They may wait until they pay,
// unless the cache is about to break anyway.
func (k *compaction) prune() {
	if !k.in.HasApproved() {
		return
	}
	trial := k.clone()
	ed := trial.pruneEdit()
	if ed != nil {
		trial.add(ed)
	}
	if ed == nil || k.due >= triggered || !trial.waits(ed, k.before) {
		k.draft = trial
	}
}

// pruning is the approved suggestions on their way to becoming an edit.
type pruning struct {
	*draft
	edit *history.Edit

	open map[message.ID]history.Suggested

	// waiting holds those that can go only with others that are still pending.
	waiting map[message.ID]bool
}

// pruneEdit settles each approved suggestion, and returns the edit, if any.
func (d *draft) pruneEdit() *history.Edit {
	ed := &history.Edit{Kind: history.EditPrune, Reason: "suggested by the model"}
	p := pruning{draft: d, edit: ed, open: history.Suggestions(d.proposals), waiting: map[message.ID]bool{}}
	for _, s := range d.steps() {
		if s.Any(p.approved) {
			p.settle(s)
		}
	}
	slices.Sort(ed.Messages)
	ed.From, d.proposals = p.split()
	if len(ed.Messages) == 0 {
		return nil
	}
	ed.Text, ed.Anchor = d.pruneNoteText(ed.From), d.pruneNoteAnchor(ed.Messages[len(ed.Messages)-1])
	return ed
}

func (p *pruning) pending(e *history.Entry) bool { return p.open[e.Msg.ID].Pending }

func (p *pruning) approved(e *history.Entry) bool {
	s, ok := p.open[e.Msg.ID]
	return ok && !s.Pending
}

// settle hides the whole step if it may, or else puts stubs in place of its
// approved results.
func (p *pruning) settle(s *history.Step) {
	ed := p.edit
	// A result that is only a stub already does not keep its call in view.
	if s.Hold == history.Free && !s.Any(func(e *history.Entry) bool { return !p.approved(e) && !stubbed(e) }) {
		ed.Messages = append(ed.Messages, history.IDsOf(s.Entries)...)
		return
	}
	tools := s.Tools()
	for _, e := range s.Entries {
		if !p.approved(e) {
			continue
		}
		id, cuts, cause := e.Msg.ID, p.in.OutputCuts(e, tools, nil), p.whyKeep(s, e)
		switch {
		case cause == "" && len(cuts) > 0 && !stubbed(e):
			ed.Messages, ed.Cuts = append(ed.Messages, id), append(ed.Cuts, cuts...)
		case cause == "" && s.Any(p.pending):
			p.waiting[id] = true
		default:
			cause = cmp.Or(cause, "a tool call and its results go together, and not all were approved")
			p.rejections = append(p.rejections, Rejection(id, p.open[id].Confidence, cause))
		}
	}
}

// split returns the proposals that the edit carries out, and those that stay open.
func (p *pruning) split() (carriedOut, remaining []history.Proposal) {
	done := func(s history.Suggested) bool {
		_, found := slices.BinarySearch(p.edit.Messages, s.Message)
		return found
	}
	stays := func(s history.Suggested) bool {
		return !done(s) && (s.Pending || p.waiting[s.Message]) && history.Find(p.Visible, s.Message) != nil
	}
	return history.FilterSuggestions(p.proposals, done), history.FilterSuggestions(p.proposals, stays)
}

// pruneNoteText returns the newest summary that the model wrote, cut down to
// a size that cannot crowd out the conversation.
func (d *draft) pruneNoteText(from []history.Proposal) history.Text {
	var summary string
	if d.PruneNote != nil {
		summary = string(d.PruneNote.Text)
	}
	for _, p := range from {
		if p.Summary != "" {
			summary = string(p.Summary)
		}
	}
	if tokens, most := d.in.Counter.Count(summary), d.room()/3; tokens > most {
		summary = clip.Text(summary, len(summary)*most/tokens, markup.Ellipsis)
	}
	return history.Text(d.in.Withhold(summary))
}

// waits reports whether a prune should be put off: with HoldPrunes, or if it takes
// only stubs and their calls. Nobody knows how many turns are left, so it
// waits until holding the text has cost as much as writing the cache again would,
// which is never worse than twice the best.
func (d *draft) waits(ed *history.Edit, before render.Rendering) bool {
	p := d.in
	whole := func(id message.ID) bool {
		e := history.Find(p.Entries, id)
		return !stubbed(e) && !e.Msg.Has(message.PartToolCall)
	}
	const leastCached = 1024 // providers cache no shorter prompt
	if p.Cold || p.LastTurn().Sent < leastCached || !p.Cfg.HoldPrunes && slices.ContainsFunc(ed.Messages, whole) {
		return false
	}
	if p.hasAsked() {
		return true // They were asked for as part of the edit that is coming.
	}
	// The record changes too, and may stand far earlier than what is pruned.
	recorded := d.clone()
	recorded.writeRecord()
	after := p.Render(&recorded.Layout, d.tagged)
	unsent := max(0, before.Total-p.LastTurn().Counted)
	rewritten := max(0, after.Total-unsent-after.SharedTokens(before))
	requests := 1
	for _, t := range slices.Backward(p.Turns) {
		if t.After < ed.From[0].Reply {
			break
		}
		if t.After != p.Tail() {
			requests++
		}
	}
	held, prices := requests*(before.Total-after.Total), p.Prices.OrUsual()
	return prices.Of(cost.Cached(held, held)) < prices.Of(cost.Cached(rewritten, 0))-prices.Of(cost.Cached(rewritten, rewritten))
}

// stubbed reports whether the entry holds nothing but stubs for tool output.
func stubbed(e *history.Entry) bool {
	return len(e.Cuts()) > 0 && !slices.ContainsFunc(e.Current().Parts, func(p message.Part) bool { return !markup.IsStub(p.Text, int(e.Msg.ID)) })
}

// pruneNoteAnchor would sooner go on to the user's next message than back before a
// tool loop, which would break more of the cache.
func (d *draft) pruneNoteAnchor(id message.ID) message.ID {
	for from, _ := history.Position(d.Visible, id+1); d.anchor(id) < id && from < len(d.Visible); from++ {
		if next := d.Visible[from].Msg.ID - 1; standsAlone(d.Visible[from]) && d.anchor(next) == next {
			return next
		}
	}
	return d.anchor(id)
}
