package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/brief"
	"github.com/winnow/winnow/internal/view/markup"
)

// summaryRequest is a summary that the planner wants.
type summaryRequest struct {
	span Span
	base int // the number of the summary that it builds on

	skipsClosing bool // as in readySummary

	// steps names the span's messages, which the Compressor is free to change.
	steps [][]ID
}

func (k *compaction) shouldSummarise() bool {
	if !k.pressed() || k.crowded || k.in.summaries.tried || k.ready != nil || k.in.owesSummary() {
		return k.pressed()
	}
	return k.size > min(k.goal+k.share(tuning.summarySlack), k.lastResort) && !k.recordSuffices(k.oldest(k.steps(), 0))
}

// owesSummary reports whether the last summary went with erased text, and can now
// be written again.
func (p planner) owesSummary() bool {
	if !p.summaries.possible || p.status.LastID < p.status.RetryAt || !p.hasUnsent() && !p.status.PrefixChanged {
		return false
	}
	for _, ed := range slices.Backward(p.edits) {
		if !ed.undone && (ed.Kind == EditSummary || ed.Reason == reasonSummaryErased) {
			return ed.Kind != EditSummary && len(p.unsummarized()) > 0
		}
	}
	return false
}

// timeForEarlySummary reports whether a background summary should start.
func (p planner) timeForEarlySummary(l limits, v viewSize) bool {
	halfway := v.total > l.low+(l.trigger-l.low)/2 ||
		p.cfg.MaxMessages > 0 && v.messages >= portion(p.cfg.MaxMessages-tuning.capMargin, tuning.capEarly)
	return p.cfg.BackgroundSummaries && !p.summaries.running && p.ready == nil && halfway
}

// summarise uses the summary that is ready, or else asks for one, or else says
// why not.
func (k *compaction) summarise() {
	if k.ready != nil && k.useSummary(k.ready) {
		return
	}
	k.ready, k.noSummary = nil, "the summary is not ready"
	switch state := k.in.summaries; {
	case !state.possible:
		k.noSummary = "there is no Compressor"
	case state.failure != nil:
		k.noSummary = "the summary failed: " + state.failure.Error()
	case state.tried:
		k.noSummary = "the summary was out of date or saved nothing"
	case state.running:
	case k.in.status.LastID < k.in.status.RetryAt:
		k.noSummary = "the last summary failed"
	default:
		if k.request = k.newRequest(); k.request == nil {
			k.noSummary = "there is too little to summarise"
		}
	}
}

func (k *compaction) newRequest() *summaryRequest {
	p, steps := k.in, k.steps()
	growth := min(max(tuning.summary, portion(k.hard, tuning.summaryGrowth)), portion(k.room(), tuning.summaryRoom))
	if k.summary != nil && !k.summaryShed {
		growth = 0
	}
	needed := k.oldest(steps, growth)
	freed := k.cost(needed)
	little := len(entriesOf(needed)) < 2 && freed < tuning.leastSpan || !k.crowded && freed < max(tuning.leastSpan, k.share(tuning.leastGain))
	if !p.owesSummary() && (little || k.premature(len(entriesOf(needed)))) {
		return nil
	}
	backlog := groupSteps(p.unsummarized())
	offered := freeSteps(steps)
	if p.owesSummary() || slices.ContainsFunc(needed, (*step).usesTools) {
		// An agent edits from the text that it last read, so no more goes than must.
		offered = needed
	}
	all := slices.Concat(backlog, offered)
	slices.SortStableFunc(all, func(a, b *step) int { return a.entries[0].index - b.entries[0].index })

	tokenizer, ceiling := p.counter.Tokenizer, p.scale
	if p.counter.estimated {
		ceiling.Ratio = max(ceiling.Ratio, 1) * tuning.estimateMargin
	}
	request := &summaryRequest{base: p.summaryNumber(), skipsClosing: p.status.Redo, span: Span{
		Budget:    p.budget.input,
		Task:      p.taskText(steps),
		Tokenizer: TokenizerFunc(func(text string) int { return ceiling.size(tokenizer.Count(text)) }),
	}}
	if k.summary != nil {
		request.span.Earlier = string(k.summary.Text)
	}
	isNeeded := map[*step]bool{}
	for _, s := range needed {
		isNeeded[s] = true
	}
	for i, s := range all {
		messages := make([]Message, len(s.entries))
		for j, e := range s.entries {
			if messages[j] = e.message().clone(); p.status.ClearsOutput {
				messages[j] = withoutOutput(messages[j])
			}
		}
		request.span.Steps, request.steps = append(request.span.Steps, messages), append(request.steps, idsOf(s.entries))
		if isNeeded[s] || s.entries[0].hidden() {
			request.span.Needed = i + 1
		}
	}
	return request
}

func withoutOutput(m Message) Message {
	m.Native, m.Parts = "", slices.DeleteFunc(m.Parts, func(p Part) bool { return p.Kind == PartMedia && p.CallID != "" })
	for i, p := range m.Parts {
		if p.Kind == PartToolResult || m.Role == RoleTool {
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
	onlyCrowded := k.crowded && !k.over && k.size <= k.trigger
	return onlyCrowded && k.summary != nil && !k.in.cfg.BackgroundSummaries && k.in.nearCap(k.count-messages+questionAndAnswer)
}

// useSummary puts a summary in the draft, unless it is out of date or the view
// would be no better for it.
func (k *compaction) useSummary(ready *readySummary) bool {
	if ready.Base != k.in.summaryNumber() {
		return false
	}
	covered := map[ID]bool{}
	for _, id := range ready.Messages {
		if find(k.in.entries, id) == nil {
			return false
		}
		covered[id] = true
	}
	steps := k.steps()
	for i, s := range steps {
		some := s.any(func(e *entry) bool { return covered[e.msg.ID] })
		if some && (s.hold == protected || s.any(func(e *entry) bool { return !covered[e.msg.ID] })) {
			return false
		}
		// A question stays while its answer does.
		asks := i+1 < len(steps) && steps[i+1].hold == free && !covered[steps[i+1].entries[0].msg.ID] && k.needsQuestion(steps[i+1])
		if some && (s.hold == kept || asks) {
			for _, e := range s.entries {
				delete(covered, e.msg.ID)
			}
		}
	}
	messages := slices.DeleteFunc(slices.Clone(ready.Messages), func(id ID) bool { return !covered[id] })
	if len(messages) == 0 {
		return false
	}
	slices.Sort(messages)
	trial := k.clone()
	trial.add(&edit{
		Kind: EditSummary, Messages: messages, Text: text(ready.Text),
		Anchor: k.anchor(messages[len(messages)-1]), Reason: "the oldest steps",
	})
	backlog := slices.ContainsFunc(messages, func(id ID) bool { return find(k.visible, id) == nil })
	servesOtherwise := trial.size <= k.hard && (backlog || k.crowded && trial.count < k.count)
	if trial.size >= k.size && !servesOtherwise {
		return false
	}
	k.draft = trial
	return true
}

// taskText returns what the user asked for, oldest first.
func (p planner) taskText(steps []*step) string {
	var texts []string
	// A caller who rewrites its closing message must not find the old one in a summary.
	for p.status.Redo && len(steps) > 0 && steps[len(steps)-1].entries[0].msg.Role != RoleAssistant {
		steps = steps[:len(steps)-1]
	}
	for _, s := range steps {
		if e := s.entries[0]; s.brief && e.standsAlone() && brief.IsOwn(userText(e.message())) {
			texts = append(texts, e.message().Text())
		}
	}
	return strings.Join(texts, "\n\n")
}
