package plan

import (
	"maps"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
)

// recordStandsIn reports whether hidden steps leave the record behind, and so may go
// without a summary.
func (k *compaction) recordStandsIn() bool { return !k.in.Cfg.NoRecord && k.in.usesTools() }

// hidingTakesSummary reports whether any step that is hidden is to be summarised.
func (k *compaction) hidingTakesSummary() bool {
	return !k.recordStandsIn() || k.in.Summaries.Possible && !k.in.Cfg.HoldSummaries
}

// wantsSummary reports whether to ask for a summary of the steps.
func (k *compaction) wantsSummary(steps []*history.Step) bool {
	return k.in.owesSummary() || len(steps) > 0 && (k.hidingTakesSummary() || k.needsSummary(steps))
}

// needsSummary reports whether the record is too little to stand for the steps.
func (k *compaction) needsSummary(steps []*history.Step) bool {
	return !k.recordStandsIn() || k.in.Summaries.Possible && (k.nearCap || k.summaryPays(slices.Concat(history.GroupSteps(k.in.Unsummarized()), steps)))
}

// summaryPays reports whether a summary of the steps costs less than keeping their prose
// would, from this edit to the next. The record has none of that prose.
func (k *compaction) summaryPays(steps []*history.Step) bool {
	// The summariser reads so much of a call or a result. An edit lasts so many turns.
	const bytesPerToken, skimmed, turns = 4, 80, 12
	prose, read := 0, 0
	for _, e := range history.EntriesOf(steps) {
		for _, p := range e.Msg.Parts {
			if tokens := len(p.Text) / bytesPerToken; p.Kind == message.PartText && e.Msg.Role != message.RoleTool {
				prose += tokens
			} else if p.Kind == message.PartToolCall || p.Kind == message.PartToolResult {
				read += min(tokens, skimmed)
			}
		}
	}
	prices, size := k.in.Prices.OrUsual(), k.summarySize()
	keeping := func(tokens int) float64 {
		return prices.Of(cost.Cached(tokens, 0)) + turns*prices.Of(cost.Cached(tokens, tokens))
	}
	return prices.Of(cost.Tokens{Input: prose + read + size, Output: size})+keeping(size) <= keeping(prose)
}

// summarySize is about what the default summarisers write.
func (k *compaction) summarySize() int { return max(256, k.hard/50) }

// owesSummary reports whether the last summary went with erased text, and can now
// be written again.
func (p Planner) owesSummary() bool {
	if !p.Summaries.Possible || p.Status.LastID < p.Status.RetryAt || !p.HasUnsent() && !p.Status.PrefixChanged {
		return false
	}
	for _, ed := range slices.Backward(p.Edits) {
		if !ed.Undone && (ed.Kind == history.EditSummary || ed.Reason == history.ReasonSummaryErased) {
			return ed.Kind != history.EditSummary && len(p.Unsummarized()) > 0
		}
	}
	return false
}

// requestSummary asks for one, or else says why not.
func (k *compaction) requestSummary(steps []*history.Step) {
	const leastSpan = 48 // tokens: a summary of less saves nothing
	freed, messages := k.cost(steps), len(history.EntriesOf(steps))
	little := messages < 2 && freed < leastSpan || !k.nearCap && freed < max(leastSpan, k.share(leastGain))
	k.noSummary = "the summary is not ready"
	switch state := k.in.Summaries; {
	case !state.Possible:
		k.noSummary = "there is no Compressor"
	case state.Failure != nil:
		k.noSummary = "the summary failed: " + state.Failure.Error()
	case state.Tried:
		k.noSummary = "the summary was out of date or saved nothing"
	case state.Running:
	case k.in.Status.LastID < k.in.Status.RetryAt:
		k.noSummary = "the last summary failed"
	case !k.in.owesSummary() && (little || k.premature(messages)):
		k.noSummary = "there is too little to summarise"
	default:
		k.request = k.newRequest(steps)
	}
}

// premature reports whether a further summary, which only the cap asks for and
// which would hide so many messages, would have to be made again on the next
// turn. It then waits until the cap is broken.
func (k *compaction) premature(messages int) bool {
	const questionAndAnswer = 2
	onlyForCap := k.nearCap && k.due != over && k.size <= k.Trigger
	return onlyForCap && k.Summary != nil && !k.in.Cfg.BackgroundSummaries && k.in.nearCap(k.count-messages+questionAndAnswer)
}

// useSummary puts the summary that is ready in the draft. It is thrown away if it is out
// of date, or the view would be no better for it.
func (k *compaction) useSummary() bool {
	ready := k.ready
	if ready == nil {
		return false
	}
	k.ready = nil
	messages := k.stillCovered(ready)
	if ready.Base != k.in.SummaryNumber() || len(messages) == 0 {
		return false
	}
	trial := k.clone()
	trial.add(&history.Edit{
		Kind: history.EditSummary, Messages: messages, Text: history.Text(ready.Text),
		Anchor: k.anchor(messages[len(messages)-1]), Reason: "the oldest steps",
	})
	backlog := slices.ContainsFunc(messages, func(id message.ID) bool { return history.Find(k.Visible, id) == nil })
	servesOtherwise := trial.size <= k.hard && (backlog || k.nearCap && trial.count < k.count)
	if trial.size >= k.size && !servesOtherwise {
		return false
	}
	k.draft, k.ready = trial, ready
	return true
}

// stillCovered returns the messages that a summary may now hide, or nil if it no longer
// fits the steps.
func (k *compaction) stillCovered(ready *history.ReadySummary) []message.ID {
	covered := map[message.ID]bool{}
	for _, id := range ready.Messages {
		if history.Find(k.in.Entries, id) == nil {
			return nil
		}
		covered[id] = true
	}
	isCovered := func(e *history.Entry) bool { return covered[e.Msg.ID] }
	steps := k.steps()
	for i, s := range steps {
		if !s.Any(isCovered) {
			continue
		}
		if s.Hold == history.Protected || s.Any(func(e *history.Entry) bool { return !isCovered(e) }) {
			return nil
		}
		// A question stays while its answer does.
		asks := i+1 < len(steps) && steps[i+1].Hold == history.Free && !steps[i+1].Any(isCovered) && k.answers(steps, i+1)
		if s.Hold == history.Kept || asks {
			for _, e := range s.Entries {
				delete(covered, e.Msg.ID)
			}
		}
	}
	return slices.Sorted(maps.Keys(covered))
}
