package contextmgr

import (
	"path"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
	records "github.com/winnow/winnow/internal/view/record"
)

// source is a text of a message, for recall to quote from.
type source struct {
	*entry
	text string

	// answered is the call that it is the result of, and files are what it is about.
	answered *Part
	files    []string

	// ofRecall says that it is a call of the recall tool, or its answer, and failed that
	// it is a call that did not work, or its result.
	ofRecall, failed bool

	// editable says that it is a stretch of one file, and nothing else.
	editable bool

	// written is the file that the text was put in, and firstLine the first of the line
	// numbers that were taken out.
	written   string
	firstLine int

	// Applied are the later messages whose edits it shows. Missed is the last whose edit
	// it may lack, and doubted the last that may have changed its file.
	applied         []int
	missed, doubted int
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
			for _, file := range s.files {
				s.missed = max(s.missed, a.facts().LastChange(file))
			}
			found = append(found, s)
		}
	}
	return found
}

// source undoes JSON's escapes where they hide lines.
func (a answerer) source(part placedPart) source {
	s, call, result := source{entry: part.in}, part, a.partners[part.Part]
	switch part.Kind {
	case PartText:
		s.text = part.Text
		return s
	case PartToolCall:
		// The caller's rule may know a value by its key, as JSON spells it.
		s.text = part.Name + " " + gist.Arguments(a.recallable(part.Text))
	case PartToolResult:
		call, result = result, call
		if s.text, s.answered = part.Text, call.Part; !gist.Failed(part.Text) {
			s.text = gist.Unwrap(part.Text)
		}
	default:
		return s
	}
	if call.Part != nil {
		_, s.files = a.recordOptions().About(call.Name, call.Text)
	}
	if call.Part != nil && result.Part != nil {
		s.failed = result.Failed || a.recordOptions().Failed(call.Name, call.Text, result.Text)
		// The client may have a tool of the same name.
		s.ofRecall = call.in.callsOwnTool(*call.Part) || strings.Contains(call.Name, recallToolName) &&
			(result.Text == noMatch || strings.HasPrefix(result.Text, markup.Recalled.Opening()))
	}
	return s
}

func (s source) isAbout(files ...string) bool {
	return slices.ContainsFunc(s.files, func(file string) bool {
		return slices.ContainsFunc(files, func(named string) bool { return mayBeSameFile(file, named) })
	})
}

func mayBeSameFile(a, b string) bool {
	return records.SameFile(records.CleanPath(a), records.CleanPath(b))
}

// quote also says which call the words answered, and if they are out of date. Secrets
// are withheld before a name is cut short, and never from the IDs, by which Erase finds a quote.
func (a answerer) quote(s source, words string) string {
	label := quotedSpeaker(s.entry)
	if s.answered != nil {
		name, _ := a.recordOptions().About(s.answered.Name, a.withhold(s.answered.Text))
		label = string(RoleTool) + " " + a.shortName(name)
	}
	if s.written != "" {
		label += markup.Wrote(a.shortName(s.written))
	}
	if s.firstLine > 0 {
		label += markup.Unnumbered(s.firstLine)
	}
	if s.failed {
		label += markup.FailedCall
	}
	label += markup.Applied(s.applied)
	if s.missed > int(s.msg.ID) {
		file := "a file of these"
		if len(s.files) == 1 {
			file = path.Base(a.shortName(s.files[0]))
		}
		label += markup.ChangedSince(file, s.missed)
	}
	if s.doubted > max(s.missed, int(s.msg.ID)) {
		label += markup.MayHaveChanged(s.doubted)
	}
	return markup.QuoteMessage(int(s.msg.ID), label, words)
}

func (a answerer) shortName(name string) string {
	const longestName = 200
	return clip.Text(a.withhold(name), longestName, markup.Ellipsis)
}

// recallable is a text less what the caller redacts.
func (p planner) recallable(text string) string {
	if p.cfg.Redact != nil {
		text = p.cfg.Redact(text)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
