package contextmgr

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
	records "github.com/winnow/winnow/internal/view/record"
)

// source is a text of a message, for recall to quote from.
type source struct {
	*entry
	text string

	// answered names the calls that it is the result of, and files are what it is about.
	answered, files []string

	// ofRecall says that it is a call of the recall tool, or its answer.
	ofRecall bool

	// note says how the text differs from the message's. Applied are the later
	// messages whose edits it shows, and missed is the last whose edit it may lack.
	note    string
	applied []int
	missed  int
}

// toolCall is a call and the message that made it.
type toolCall struct {
	Part
	in *entry
}

// sources returns one for each part of a message, since its results may be of different files.
func (p planner) sources(e *entry) (found []source) {
	calls := p.callsAnsweredBy(e)
	for _, part := range e.msg.Parts {
		if s := p.source(e, part, calls[part.CallID]); s.text != "" {
			for _, file := range s.files {
				s.missed = max(s.missed, p.facts().LastChange(file))
			}
			found = append(found, s)
		}
	}
	return found
}

// source undoes JSON's escapes where they hide lines.
func (p planner) source(e *entry, part Part, answered toolCall) source {
	s := source{entry: e, ofRecall: e.callsOwnTool(part) || part.Name == recallToolName || strings.HasPrefix(part.Text, markup.Recalled.Opening())}
	switch part.Kind {
	case PartText:
		s.text = part.Text
	case PartToolCall:
		_, s.files = p.recordOptions().About(part.Name, part.Text)
		s.text = part.Name + " " + gist.Arguments(part.Text)
	case PartToolResult:
		if s.text = part.Text; !gist.Failed(part.Text) {
			s.text = gist.Unwrap(part.Text)
		}
		if answered.in != nil {
			name, files := p.recordOptions().About(answered.Name, answered.Text)
			s.answered, s.files = []string{name}, files
		}
	}
	return s
}

// callsAnsweredBy returns, by ID, the calls that e has results of.
func (p planner) callsAnsweredBy(e *entry) map[string]toolCall {
	const farthestCall = 64
	calls := map[string]toolCall{}
	for _, id := range e.message().callIDs(PartToolResult) {
		calls[id] = toolCall{}
	}
	for i, missing := e.index-1, len(calls); i >= max(0, e.index-farthestCall) && missing > 0; i-- {
		for _, part := range p.entries[i].msg.Parts {
			if call, wanted := calls[part.CallID]; wanted && call.in == nil && part.Kind == PartToolCall {
				calls[part.CallID], missing = toolCall{part, p.entries[i]}, missing-1
			}
		}
	}
	return calls
}

func joinSources(e *entry, sources []source) source {
	whole, texts := source{entry: e}, make([]string, len(sources))
	for i, s := range sources {
		texts[i], whole.missed = s.text, max(whole.missed, s.missed)
		whole.answered, whole.files = append(whole.answered, s.answered...), append(whole.files, s.files...)
	}
	whole.text = strings.Join(texts, "\n")
	return whole
}

func (s source) isAbout(files ...string) bool {
	return slices.ContainsFunc(s.files, func(file string) bool {
		return slices.ContainsFunc(files, func(named string) bool { return records.SameFile(file, named) })
	})
}

// quoteWithSource also says which call the words answered, and if they are out of date.
func (p planner) quoteWithSource(s source, words string) string {
	if len(s.answered)+len(s.files) == 0 {
		return quoteLine(s.entry, words)
	}
	label := speakerOf(s.message())
	if len(s.answered) > 0 {
		label = string(RoleTool) + " " + strings.Join(s.answered[:min(len(s.answered), 3)], ", ")
	}
	label += s.note + markup.Applied(s.applied)
	if s.missed > int(s.msg.ID) {
		label += markup.ChangedSince(cmp.Or(s.onlyFile(), "a file of these"), s.missed)
	}
	return markup.QuoteMessage(int(s.msg.ID), p.withhold(label), words)
}

func (s source) onlyFile() string {
	if len(slices.Compact(slices.Clone(s.files))) > 1 {
		return ""
	}
	return path.Base(s.files[0])
}

// recallable is a source's text, less what the caller redacts.
func (p planner) recallable(s source) string {
	if p.cfg.Redact == nil {
		return s.text
	}
	return p.cfg.Redact(s.text)
}
