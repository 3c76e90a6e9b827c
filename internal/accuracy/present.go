package accuracy

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// holds reports whether a model could read text in msgs.
func holds(msgs []contextmgr.Message, text string) bool { return (&reading{unread: msgs}).holds(text) }

// reading is what a model could read in some messages. Each is decoded once,
// and only if something is looked for.
type reading struct {
	unread []contextmgr.Message
	texts  []string
}

// holds looks at the newest text first, where most things are found.
func (r *reading) holds(text string) bool {
	for _, m := range r.unread {
		for _, p := range m.Parts {
			r.texts = append(r.texts, readable(p))
		}
	}
	r.unread = nil
	for _, read := range slices.Backward(r.texts) {
		if strings.Contains(read, text) {
			return true
		}
	}
	return false
}

// lacks returns the texts that cannot be read.
func (r *reading) lacks(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), r.holds)
}

// readable returns a part's text, with JSON's escapes undone if it is a call's
// arguments or a result.
func readable(p contextmgr.Part) string {
	if p.Kind != contextmgr.PartToolCall && !isResult(p) || !strings.HasPrefix(p.Text, "{") || !strings.Contains(p.Text, `\`) {
		return p.Text
	}
	if decoded := values(p.Text); isResult(p) {
		return p.Text + "\n" + strings.Join(decoded, "\n")
	} else if decoded != nil {
		return strings.Join(decoded, "\n")
	}
	return p.Text
}

// values returns the strings and other scalars in a JSON text, or nil if it is not one.
func values(text string) (found []string) {
	root, err := rawjson.Parse(text)
	if err != nil {
		return nil
	}
	var walk func(rawjson.Value)
	walk = func(v rawjson.Value) {
		switch v.Kind() {
		case rawjson.String:
			found = append(found, v.Str())
		case rawjson.Object:
			for _, member := range v.Members() {
				walk(member)
			}
		case rawjson.Array:
			for _, element := range v.Elements() {
				walk(element)
			}
		default:
			found = append(found, v.Raw())
		}
	}
	walk(root)
	return found
}

// keepsPrompt reports whether sent has the whole system prompt of history.
func keepsPrompt(history, sent []contextmgr.Message) bool {
	for _, m := range history[:promptLength(history)] {
		for _, p := range m.Parts {
			if !holds(sent[:promptLength(sent)], p.Text) {
				return false
			}
		}
	}
	return true
}

// keepsNewest reports whether sent ends with the newest message of history. That
// may be too big to send whole, so the opening of each part is enough.
func keepsNewest(history, sent []contextmgr.Message) bool {
	const opening = 24
	start := len(sent)
	for start > 0 && !isReply(sent[start-1]) {
		start--
	}
	for _, p := range history[len(history)-1].Parts {
		text := strings.TrimSpace(p.Text)
		if text != "" && !holds(sent[start:], text[:min(len(text), opening)]) {
			return false
		}
	}
	return start < len(sent)
}
