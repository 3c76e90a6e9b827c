package contextmgr

import (
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// source is a text of a message, for recall to quote from.
type source struct {
	placedPart
	text string

	// subject holds words of its call, such as a path, that are about all of the text.
	subject string

	// weight is how well its message matches a search.
	weight float64

	// ofRecall says that it is a call of the recall tool, or its answer.
	ofRecall bool
}

// placedPart is a part and the message that holds it.
type placedPart struct {
	*Part
	in *entry
}

// pairCalls gives each call its result, and each result its call. IDs may be used again.
func pairCalls(entries []*entry) map[*Part]placedPart {
	partners, open := map[*Part]placedPart{}, map[string][]placedPart{}
	for _, e := range entries {
		for i := range e.msg.Parts {
			part := placedPart{&e.msg.Parts[i], e}
			switch calls := open[part.CallID]; {
			case part.Kind == PartToolCall && len(calls) > 0 && calls[0].in == e:
				open[part.CallID] = append(calls, part)
			case part.Kind == PartToolCall:
				open[part.CallID] = []placedPart{part}
			case part.Kind == PartToolResult && len(calls) > 0:
				partners[part.Part], partners[calls[0].Part], open[part.CallID] = calls[0], part, calls[1:]
			}
		}
	}
	return partners
}

// sources returns one for each part of a message, since its results may be of different files.
func (a answerer) sources(e *entry) (found []source) {
	for i := range e.msg.Parts {
		if s := a.source(placedPart{&e.msg.Parts[i], e}); s.text != "" {
			found = append(found, s)
		}
	}
	return found
}

// source undoes JSON's escapes where they hide lines.
func (a answerer) source(part placedPart) source {
	s, call, result := source{placedPart: part, weight: 1}, part, a.partners[part.Part]
	switch part.Kind {
	case PartText:
		s.text = part.Text
	case PartToolCall:
		// The caller's rule may know a value by its key, as JSON spells it.
		s.text = part.Name + " " + gist.Arguments(a.recallable(part.Text))
	case PartToolResult:
		call, result = result, call
		if s.text = part.Text; !gist.Failed(part.Text) {
			s.text = gist.Unwrap(part.Text)
		}
	}
	if call.Part != nil && call.Kind == PartToolCall {
		name, files := a.recordOptions().About(call.Name, call.Text)
		s.subject = name + " " + strings.Join(files, " ")
	}
	if call.Part != nil && result.Part != nil {
		// The client may have a tool of the same name.
		s.ofRecall = call.in.callsOwnTool(*call.Part) || strings.Contains(call.Name, recallToolName) &&
			(result.Text == noMatch || strings.HasPrefix(result.Text, markup.Recalled.Opening()))
	}
	return s
}

// resultOf returns the result of a source that is a call, if it has one.
func (a answerer) resultOf(s source) (result source, answered bool) {
	if partner := a.partners[s.Part]; s.Kind == PartToolCall && partner.Part != nil {
		return a.source(partner), true
	}
	return source{}, false
}

// quote also says which call the words answered. Secrets are withheld before a name is
// cut short, and never from the IDs, by which Erase finds a quote.
func (a answerer) quote(s source, words string) string {
	const longestName = 200
	label := quotedSpeaker(s.in)
	if call := a.partners[s.Part]; s.Kind == PartToolResult && call.Part != nil {
		name, _ := a.recordOptions().About(call.Name, a.withhold(call.Text))
		label = string(RoleTool) + " " + clip.Text(a.withhold(name), longestName, markup.Ellipsis)
	}
	if s.Failed {
		label += markup.FailedCall
	}
	return markup.QuoteMessage(int(s.in.msg.ID), label, words)
}

// recallable is a text less what the caller redacts.
func (p planner) recallable(text string) string {
	if p.cfg.Redact != nil {
		text = p.cfg.Redact(text)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
