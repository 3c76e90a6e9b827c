package plan

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/brief"
	"github.com/winnow/winnow/internal/view/markup"
)

// SummaryRequest is a summary that the planner wants.
type SummaryRequest struct {
	Span config.Span
	base int // the number of the summary that it builds on

	SkipsClosing bool // as in readySummary

	// steps names the span's messages, which the Compressor is free to change.
	steps [][]message.ID
}

func (k *compaction) shouldSummarise() bool {
	if !k.pressed() || k.crowded || k.in.Summaries.Tried || k.ready != nil || k.in.owesSummary() {
		return k.pressed()
	}
	return k.size > min(k.goal+k.share(tuning.summarySlack), k.lastResort) && !k.recordSuffices(k.oldest(k.steps(), 0))
}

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

// timeForEarlySummary reports whether a background summary should start.
func (p Planner) timeForEarlySummary(l limits, v render.ViewSize) bool {
	halfway := v.Total > l.low+(l.Trigger-l.low)/2 ||
		p.Cfg.MaxMessages > 0 && v.Messages >= portion(p.Cfg.MaxMessages-tuning.capMargin, tuning.capEarly)
	return p.Cfg.BackgroundSummaries && !p.Summaries.Running && p.Ready == nil && halfway
}

// summarise uses the summary that is ready, or else asks for one, or else says
// why not.
func (k *compaction) summarise() {
	if k.ready != nil && k.useSummary(k.ready) {
		return
	}
	k.ready, k.noSummary = nil, "the summary is not ready"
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
	default:
		if k.request = k.newRequest(); k.request == nil {
			k.noSummary = "there is too little to summarise"
		}
	}
}

func (k *compaction) newRequest() *SummaryRequest {
	p, steps := k.in, k.steps()
	growth := min(max(tuning.summary, portion(k.hard, tuning.summaryGrowth)), portion(k.room(), tuning.summaryRoom))
	if k.Summary != nil && !k.SummaryShed {
		growth = 0
	}
	needed := k.oldest(steps, growth)
	freed := k.cost(needed)
	little := len(history.EntriesOf(needed)) < 2 && freed < tuning.leastSpan || !k.crowded && freed < max(tuning.leastSpan, k.share(tuning.leastGain))
	if !p.owesSummary() && (little || k.premature(len(history.EntriesOf(needed)))) {
		return nil
	}
	backlog := history.GroupSteps(p.Unsummarized())
	offered := freeSteps(steps)
	if p.owesSummary() || slices.ContainsFunc(needed, usesTools) {
		// An agent edits from the text that it last read, so no more goes than must.
		offered = needed
	}
	all := slices.Concat(backlog, offered)
	slices.SortStableFunc(all, func(a, b *history.Step) int { return a.Entries[0].Index - b.Entries[0].Index })

	tokenizer, ceiling := p.Counter.Tokenizer, p.Scale
	if p.Counter.Estimated {
		ceiling.Ratio = max(ceiling.Ratio, 1) * tuning.estimateMargin
	}
	request := &SummaryRequest{base: p.SummaryNumber(), SkipsClosing: p.Status.Redo, Span: config.Span{
		Budget: p.Budget.Input,
		Task:   p.taskText(steps),
		Count:  func(text string) int { return ceiling.Size(tokenizer.Count(text)) },
	}}
	if k.Summary != nil {
		request.Span.Earlier = string(k.Summary.Text)
	}
	isNeeded := map[*history.Step]bool{}
	for _, s := range needed {
		isNeeded[s] = true
	}
	for i, s := range all {
		messages := make([]message.Message, len(s.Entries))
		for j, e := range s.Entries {
			if messages[j] = content.Clone(e.Message()); p.Status.ClearsOutput {
				messages[j] = withoutOutput(messages[j])
			}
		}
		request.Span.Steps, request.steps = append(request.Span.Steps, messages), append(request.steps, history.IDsOf(s.Entries))
		if isNeeded[s] || s.Entries[0].Hidden() {
			request.Span.Needed = i + 1
		}
	}
	return request
}

func withoutOutput(m message.Message) message.Message {
	m.Native, m.Parts = "", slices.DeleteFunc(m.Parts, func(p message.Part) bool { return p.Kind == message.PartMedia && p.CallID != "" })
	for i, p := range m.Parts {
		if p.Kind == message.PartToolResult || m.Role == message.RoleTool {
			m.Parts[i].Text = markup.OutputLeftOut
		}
	}
	return m
}

// premature reports whether a further summary, which only the cap asks for and
// which would hide so many messages, would have to be made again on the next
// turn. It then waits until the cap is broken.
func (k *compaction) premature(messages int) bool {
	const questionAndAnswer = 2
	onlyCrowded := k.crowded && !k.over && k.size <= k.Trigger
	return onlyCrowded && k.Summary != nil && !k.in.Cfg.BackgroundSummaries && k.in.nearCap(k.count-messages+questionAndAnswer)
}

// useSummary puts a summary in the draft, unless it is out of date or the view
// would be no better for it.
func (k *compaction) useSummary(ready *history.ReadySummary) bool {
	if ready.Base != k.in.SummaryNumber() {
		return false
	}
	covered := map[message.ID]bool{}
	for _, id := range ready.Messages {
		if history.Find(k.in.Entries, id) == nil {
			return false
		}
		covered[id] = true
	}
	steps := k.steps()
	for i, s := range steps {
		some := s.Any(func(e *history.Entry) bool { return covered[e.Msg.ID] })
		if some && (s.Hold == history.Protected || s.Any(func(e *history.Entry) bool { return !covered[e.Msg.ID] })) {
			return false
		}
		// A question stays while its answer does.
		asks := i+1 < len(steps) && steps[i+1].Hold == history.Free && !covered[steps[i+1].Entries[0].Msg.ID] && k.needsQuestion(steps[i+1])
		if some && (s.Hold == history.Kept || asks) {
			for _, e := range s.Entries {
				delete(covered, e.Msg.ID)
			}
		}
	}
	messages := slices.DeleteFunc(slices.Clone(ready.Messages), func(id message.ID) bool { return !covered[id] })
	if len(messages) == 0 {
		return false
	}
	slices.Sort(messages)
	trial := k.clone()
	trial.add(&history.Edit{
		Kind: history.EditSummary, Messages: messages, Text: history.Text(ready.Text),
		Anchor: k.anchor(messages[len(messages)-1]), Reason: "the oldest steps",
	})
	backlog := slices.ContainsFunc(messages, func(id message.ID) bool { return history.Find(k.Visible, id) == nil })
	servesOtherwise := trial.size <= k.hard && (backlog || k.crowded && trial.count < k.count)
	if trial.size >= k.size && !servesOtherwise {
		return false
	}
	k.draft = trial
	return true
}

// taskText returns what the user asked for, oldest first.
func (p Planner) taskText(steps []*history.Step) string {
	var texts []string
	// A caller who rewrites its closing message must not find the old one in a summary.
	for p.Status.Redo && len(steps) > 0 && steps[len(steps)-1].Entries[0].Msg.Role != message.RoleAssistant {
		steps = steps[:len(steps)-1]
	}
	for _, s := range steps {
		if e := s.Entries[0]; s.Brief && standsAlone(e) && brief.IsOwn(userText(e.Message())) {
			texts = append(texts, e.Message().Text())
		}
	}
	return strings.Join(texts, "\n\n")
}
