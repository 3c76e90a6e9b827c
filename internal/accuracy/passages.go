package accuracy

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
)

// shortestLine leaves out lines such as "return nil", which any file has.
const shortestLine = 16

// passages returns, for each call of reply that edits a file, the old lines that
// it quotes from the history. A call that quotes none is left out.
func passages(reply contextmgr.Message, history *reading) (found [][]string) {
	for _, p := range reply.Parts {
		if p.Kind != contextmgr.PartToolCall {
			continue
		}
		var lines []string
		for line := range strings.Lines(oldText(p)) {
			if line = strings.TrimSpace(line); utf8.RuneCountInString(line) >= shortestLine && history.holds(line) {
				lines = append(lines, line)
			}
		}
		if lines != nil {
			found = append(found, lines)
		}
	}
	return found
}

// replacement is the arguments of Edit, edit or MultiEdit.
type replacement struct {
	OldString string        `json:"old_string"`
	OldText   string        `json:"oldText"`
	Edits     []replacement `json:"edits"`
}

func (r replacement) old() string {
	texts := []string{r.OldString, r.OldText}
	for _, edit := range r.Edits {
		texts = append(texts, edit.old())
	}
	return strings.Join(texts, "\n")
}

// oldText returns what a call expects to find in the files that it edits.
func oldText(call contextmgr.Part) string {
	if call.Name != "apply_patch" {
		var arguments replacement
		_ = json.Unmarshal([]byte(call.Text), &arguments) // other arguments quote nothing
		return arguments.old()
	}
	patch := call.Text
	if decoded := values(patch); decoded != nil {
		patch = strings.Join(decoded, "\n")
	}
	var old strings.Builder
	for line := range strings.Lines(patch) {
		if line[0] == ' ' || line[0] == '-' {
			old.WriteString(line[1:])
		}
	}
	return old.String()
}
