package transport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/render"
)

// Miss is text that the model used in its reply, and that it would not have been
// sent. It might have got it back by recall, or from a summary.
type Miss struct {
	Text string

	// Passage says that Text is lines which a call quotes, as an edit does. Otherwise
	// it is one value, such as a path, a name or a figure.
	Passage bool

	// Tool is the one called with it, or empty if it was in the reply's text.
	Tool string

	// Message is the latest that held it.
	Message contextmgr.ID
}

const (
	// Anything shorter turns up by chance.
	shortestValue, shortestLine = 6, 16

	// mostSearches bounds the work on one reply.
	mostSearches = 2000
)

var (
	token = regexp.MustCompile(`[\pL\pN_](?:[\pL\pN_./@+-]*[\pL\pN_])?`)

	// unusual tells paths, identifiers and figures from words.
	unusual = regexp.MustCompile(`[\pN_/@]|\p{Ll}\p{Lu}|\pL\.\pL`)
)

// missFinder holds texts as a model reads them, with JSON's escapes undone.
type missFinder struct {
	sent     string
	archive  []contextmgr.Archived
	hidden   []string // parallel to archive
	searched map[string]bool
}

func findMisses(reply contextmgr.Message, view render.View, tools string, archive []contextmgr.Archived) (misses []Miss) {
	if len(archive) == 0 {
		return nil
	}
	f := missFinder{sent: tools + readable(view.Messages...), archive: archive, searched: map[string]bool{}}
	for _, a := range archive {
		f.hidden = append(f.hidden, readable(a.Message))
	}
	for _, p := range reply.Parts {
		if p.Kind != contextmgr.PartText && p.Kind != contextmgr.PartToolCall {
			continue
		}
		for _, text := range leaves(p.Text) {
			passage := Miss{Passage: true, Tool: p.Name}
			for line := range strings.Lines(text) {
				if trimmed := strings.TrimSpace(line); p.Kind == contextmgr.PartToolCall && strings.Contains(trimmed, " ") {
					// A patch puts a sign before each line.
					if trimmed = strings.TrimLeft(trimmed, "+- \t"); len(trimmed) >= shortestLine {
						if id := f.onlyHidden(trimmed); id != 0 {
							passage.Text, passage.Message = passage.Text+line, max(passage.Message, id)
							continue
						}
					}
				}
				for _, value := range token.FindAllString(line, -1) {
					if len(value) >= shortestValue && (value == text && p.Name != "" || unusual.MatchString(value)) {
						if id := f.onlyHidden(value); id != 0 {
							misses = append(misses, Miss{Text: value, Tool: p.Name, Message: id})
						}
					}
				}
			}
			if passage.Text != "" {
				misses = append(misses, passage)
			}
		}
	}
	return misses
}

// onlyHidden returns the message that holds text, if the view lacks it and it has
// not been asked for already. Otherwise it returns zero.
func (f *missFinder) onlyHidden(text string) contextmgr.ID {
	if f.searched[text] || len(f.searched) == mostSearches {
		return 0
	}
	if f.searched[text] = true; !strings.Contains(f.sent, text) {
		for i, hidden := range slices.Backward(f.hidden) {
			if strings.Contains(hidden, text) {
				return f.archive[i].Message.ID
			}
		}
	}
	return 0
}

func readable(messages ...contextmgr.Message) string {
	var texts []string
	for _, m := range messages {
		for _, p := range m.Parts {
			if texts = append(texts, p.Text); strings.Contains(p.Text, `\`) {
				texts = append(texts, leaves(p.Text)...)
			}
		}
	}
	return strings.Join(texts, "\n")
}

// leaves returns the strings and numbers in a JSON object or array, or else the text itself.
func leaves(text string) []string {
	root, err := rawjson.Parse(text)
	if err != nil || root.Kind() != rawjson.Object && root.Kind() != rawjson.Array {
		return []string{text}
	}
	return appendLeaves(nil, root)
}

func appendLeaves(found []string, v rawjson.Value) []string {
	switch v.Kind() {
	case rawjson.String:
		return append(found, v.Str())
	case rawjson.Number:
		return append(found, v.Raw())
	}
	for _, element := range v.Elements() {
		found = appendLeaves(found, element)
	}
	for _, member := range v.Members() {
		found = appendLeaves(found, member)
	}
	return found
}
