package recall

import (
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// source is a text of a message, for recall to quote from.
type source struct {
	placedPart
	text string
	// about is what a search knows of it besides its text.
	about search.Source
	// ofRecall says that it is a call of the recall tool, or its answer.
	ofRecall bool
}

// placedPart is a part and the message that holds it.
type placedPart struct {
	*message.Part
	in *history.Entry
}

// pairCalls gives each call its result, and each result its call. IDs may be used again.
func pairCalls(entries []*history.Entry) map[*message.Part]placedPart {
	partners, open := map[*message.Part]placedPart{}, map[string][]placedPart{}
	for _, e := range entries {
		for i := range e.Msg.Parts {
			part := placedPart{&e.Msg.Parts[i], e}
			switch calls := open[part.CallID]; {
			case part.Kind == message.PartToolCall && len(calls) > 0 && calls[0].in == e:
				open[part.CallID] = append(calls, part)
			case part.Kind == message.PartToolCall:
				open[part.CallID] = []placedPart{part}
			case part.Kind == message.PartToolResult && len(calls) > 0:
				partners[part.Part], partners[calls[0].Part], open[part.CallID] = calls[0], part, calls[1:]
			}
		}
	}
	return partners
}

// sources returns one for each part of a message, since its results may be of different files.
func (a answerer) sources(e *history.Entry) (found []source) {
	for i := range e.Msg.Parts {
		if s := a.source(placedPart{&e.Msg.Parts[i], e}); s.text != "" {
			found = append(found, s)
		}
	}
	return found
}

// source undoes JSON's escapes where they hide lines.
func (a answerer) source(part placedPart) source {
	s, call, result := source{placedPart: part, about: search.Source{Weight: 1}}, part, a.partners[part.Part]
	switch part.Kind {
	case message.PartText:
		s.text = part.Text
	case message.PartMedia:
		s.text = markup.Attached(content.MediaName(part.Media, a.recallable))
	case message.PartOpaque:
		if content.Attached(*part.Part) {
			s.text = part.Text
		}
	case message.PartToolCall:
		// The caller's rule may know a value by its key, as JSON spells it.
		s.text = part.Name + " " + gist.Arguments(a.recallable(part.Text))
	case message.PartToolResult:
		call, result = result, call
		if s.text = part.Text; !gist.Failed(part.Text) {
			s.text = gist.Unwrap(part.Text)
		}
	}
	if s.text = a.recallable(s.text); call.Part != nil && call.Kind == message.PartToolCall {
		name, files := a.RecordOptions().About(call.Name, call.Text)
		s.about.Subject = name + " " + strings.Join(files, " ")
	}
	if call.Part != nil && result.Part != nil {
		// The client may have a tool of the same name.
		s.ofRecall = call.in.CallsOwnTool(*call.Part) || strings.Contains(call.Name, ToolName) &&
			(result.Text == noMatch || strings.HasPrefix(result.Text, markup.Recalled.Opening()))
	}
	return s
}

// resultOf returns the result of a source that is a call, if it has one.
func (a answerer) resultOf(s source) (result source, answered bool) {
	if partner := a.partners[s.Part]; s.Kind == message.PartToolCall && partner.Part != nil {
		return a.source(partner), true
	}
	return source{}, false
}

// quote also says which call the words answered. Secrets are withheld before a name is
// cut short, and never from the IDs, by which Erase finds a quote.
func (a answerer) quote(s source, words string) string {
	const longestName = 200
	label := render.QuotedSpeaker(s.in)
	if call := a.partners[s.Part]; s.Kind == message.PartToolResult && call.Part != nil {
		name, _ := a.RecordOptions().About(call.Name, a.Withhold(call.Text))
		label = string(message.RoleTool) + " " + clip.Text(a.Withhold(name), longestName, markup.Ellipsis)
	}
	if s.Failed {
		label += markup.FailedCall
	}
	return markup.QuoteMessage(int(s.in.Msg.ID), label, words)
}

// recallable is a text less what the caller redacts.
func (a answerer) recallable(text string) string {
	if a.Cfg.Redact != nil {
		text = a.Cfg.Redact(text)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// HidesMedia reports whether the view lacks an image, a document or a sound of the entry.
func HidesMedia(e *history.Entry) bool {
	for i, p := range e.Msg.Parts {
		if _, isCut := e.CutOf(i); p.Kind == message.PartMedia && (isCut || e.Hidden()) {
			return true
		}
	}
	return false
}
