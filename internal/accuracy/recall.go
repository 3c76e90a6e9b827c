package accuracy

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// recaller is a scripted model that looks a file up before it edits lines that it
// cannot see. Only that decision comes from the recording's future: the query is
// made of the file's path and of names in the last messages of the view.
type recaller struct {
	// answer is the strategy's recall tool, or nil if it has none.
	answer func(ctx context.Context, arguments string) (string, error)

	// history is the recorded one, up to copied, with the recall steps in it.
	history []contextmgr.Message
	copied  int
}

func (r *recaller) extend(recorded []contextmgr.Message) []contextmgr.Message {
	if r.answer == nil {
		return recorded
	}
	r.history, r.copied = append(r.history, recorded[r.copied:]...), len(recorded)
	return slices.Clip(r.history)
}

// recall adds a recall step if the next of the recorded messages need one.
func (r *recaller) recall(ctx context.Context, next []contextmgr.Message, past *reading, sent []contextmgr.Message) (recalled bool, err error) {
	if r.answer == nil {
		return false, nil
	}
	shown := &reading{unread: sent}
	var files []string
	for i := 0; i < len(next) && isReply(next[i]); i++ {
		for _, call := range next[i].Parts {
			if lines := passages(contextmgr.Message{Parts: []contextmgr.Part{call}}, past); lines != nil && !shown.holdsAll(lines[0]) {
				for _, match := range editedFile.FindAllStringSubmatch(call.Text, -1) {
					files = append(files, match[1])
				}
			}
		}
	}
	if files == nil {
		return false, nil
	}
	arguments := `{"query":` + rawjson.Quote(strings.Join(append(slices.Compact(files), latestNames(sent)...), " ")) + `}`
	answer, err := r.answer(ctx, arguments)
	id := fmt.Sprint("recall_", len(r.history))
	result := contextmgr.ToolResult(id, answer)
	r.history = append(r.history, contextmgr.Assistant("", contextmgr.ToolCall(id, "recall", arguments)), result)
	return true, err
}

var editedFile = regexp.MustCompile(`(?:"(?:file_)?path": ?"|\*\*\* Update File: )([^"\\\n]+)`)

// latestNames returns the distinctive words of what was last said in a view.
func latestNames(sent []contextmgr.Message) (found []string) {
	const most, messages = 16, 6
	for _, m := range slices.Backward(sent[max(0, len(sent)-messages):]) {
		for _, p := range m.Parts {
			// Long output is a file or a listing, which says little of what comes next.
			if isResult(p) && len(p.Text) > 2000 || strings.HasPrefix(p.Text, "[Record") {
				continue
			}
			for _, w := range word.FindAllString(readable(p), -1) {
				for _, name := range names(strings.TrimRight(w, "./-")) {
					if len(found) < most && len(name) >= shortestNeed && distinctive(name) && !strings.ContainsAny(name, "/.") && !slices.Contains(found, name) {
						found = append(found, name)
					}
				}
			}
		}
	}
	return found
}
