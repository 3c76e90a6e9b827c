package plan

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/brief"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// SummaryRequest is a summary that the planner wants.
type SummaryRequest struct {
	Span config.Span
	// SkipsClosing is as in [history.ReadySummary].
	SkipsClosing bool
	// base is the number of the summary that it builds on.
	base int
	// steps names the span's messages, which the Compressor is free to change.
	steps [][]message.ID
}

// newRequest offers the steps that must go, and those hidden since the last summary.
func (k *compaction) newRequest(needed []*history.Step) *SummaryRequest {
	p, steps := k.in, k.steps()
	// In a chat, the Compressor may take more. An agent edits from the text that it last read.
	offered := needed
	if !p.owesSummary() && !slices.ContainsFunc(needed, func(s *history.Step) bool { return s.Has(message.PartToolCall) }) {
		offered = slices.DeleteFunc(slices.Clone(steps), func(s *history.Step) bool { return s.Hold != history.Free })
	}
	all := slices.Concat(history.GroupSteps(p.Unsummarized()), offered)
	slices.SortStableFunc(all, func(a, b *history.Step) int { return a.Entries[0].Index - b.Entries[0].Index })
	tokenizer, ceiling := p.Counter.Tokenizer, p.Scale
	if p.Counter.Estimated {
		const margin = 1.1 // the summariser's own request must not overflow
		ceiling.Ratio = max(ceiling.Ratio, 1) * margin
	}
	request := &SummaryRequest{base: p.SummaryNumber(), SkipsClosing: p.Status.Redo, Span: config.Span{
		Budget: p.Budget.Input,
		Task:   p.taskText(steps),
		Count:  func(text string) int { return ceiling.Size(tokenizer.Count(text)) },
	}}
	if k.Summary != nil {
		request.Span.Earlier = string(k.Summary.Text)
	}
	isNeeded := map[message.ID]bool{}
	for _, s := range needed {
		isNeeded[s.Entries[0].Msg.ID] = true
	}
	for i, s := range all {
		messages := make([]message.Message, len(s.Entries))
		for j, e := range s.Entries {
			if messages[j] = content.Clone(e.Message()); p.Status.ClearsOutput {
				messages[j] = withoutOutput(messages[j])
			}
		}
		request.Span.Steps, request.steps = append(request.Span.Steps, messages), append(request.steps, history.IDsOf(s.Entries))
		if isNeeded[s.Entries[0].Msg.ID] || s.Entries[0].Hidden() {
			request.Span.Needed = i + 1
		}
	}
	return request
}

// FitSpan shortens the span until all its text is within its budget. Long texts lose
// their middle, and then the newest steps wait for the next summary.
func (r *SummaryRequest) FitSpan() {
	const shortest = 2000 // bytes: a text that is clipped to less is not worth reading
	span := &r.Span
	span.Task = clip.Text(span.Task, max(shortest, span.Budget), markup.Ellipsis)
	room := span.Budget - span.Count(span.Task) - span.Count(span.Earlier)
	for keep := span.Budget * render.MostBytesPerToken; ; keep /= 2 {
		fitting, size := 0, 0
		for _, step := range span.Steps {
			if size += clipStep(step, keep, span.Count); size > room {
				break
			}
			fitting++
		}
		if fitting >= span.Needed || fitting > 0 && keep < 2*shortest || keep == 0 {
			fitting = max(fitting, 1)
			span.Steps, r.steps, span.Needed = span.Steps[:fitting], r.steps[:fitting], min(span.Needed, fitting)
			return
		}
	}
}

// clipStep keeps so many bytes of each text, and returns the size of the step.
func clipStep(step []message.Message, keep int, count func(string) int) (tokens int) {
	for i := range step {
		m := &step[i]
		for j, p := range m.Parts {
			if len(p.Text) > keep {
				m.Parts[j].Text, m.Native = clip.JSON(p.Text, keep, markup.Ellipsis), ""
			}
			tokens += count(m.Parts[j].Text)
		}
		tokens += framing.Message
	}
	return tokens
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
