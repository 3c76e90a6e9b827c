package contextmgr_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

var (
	messageName = regexp.MustCompile(`msg:\d+`)
	nextOffset  = regexp.MustCompile(`\n[^\n]*ask again with offset (\d+)\.(?:\n[^\n]*)?$`)
	recallQuote = regexp.MustCompile(`(?s)^[^\n]*\nmsg:\d+ [^\n]*?: (.*)\n[^\n]*$`)
)

func TestPromiseReachable(t *testing.T) {
	fetched := 0
	forEachFit(t, 12, func(tr *trial, f fitting) {
		if f.err != nil || len(f.view.Edits) == 0 {
			return
		}
		shown := shownText(f.view)
		require.NotRegexp(tr.t, `(?i)\b`+cm.RecallTool().Name+`\b`, shown, "the view points to a tool that the caller may not offer")
		for _, a := range tr.conv.Archive() {
			id := a.Message.ID
			if slices.Contains(shownIDs(f.view), id) {
				require.Contains(tr.t, messageName.FindAllString(shown, -1), id.String(), "it was shortened, and is not named")
			}
			if !tr.oneIn(24) {
				continue
			}
			answer := recallWhole(tr.t, tr.conv, id)
			for _, p := range a.Message.Parts {
				// A text starts with a word that no other has.
				if word := ownWord.FindString(p.Text); word != "" && p.Kind != cm.PartReasoning && p.Kind != cm.PartOpaque {
					require.Contains(tr.t, answer, word, "%v", id)
					fetched++
				}
			}
		}
	})
	require.Positive(t, fetched)
}

func TestPromiseReachableFetchesALongMessageToItsEnd(t *testing.T) {
	var log strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&log, "row%04d ", i)
	}
	s := newScene(t, cm.Config{Budget: 2000}, cm.User("Go."), calling("a"), cm.ToolResult("a", log.String()))
	require.Contains(t, shownText(s.fit()), "msg:003")
	s.talkUntil(cm.EventFIFOFallback, 2)
	require.NotContains(t, shownIDs(s.fit()), cm.ID(3))
	require.Contains(t, recallWhole(t, s.Conversation, 3), strings.TrimSpace(log.String()))
}

// recallWhole reads a message as a model would, asking for each next page.
func recallWhole(t *testing.T, conv *cm.Conversation, id cm.ID) string {
	var whole strings.Builder
	for offset := "0"; ; {
		answer := conv.Recall(fmt.Sprintf(`{"id":%q,"offset":%s}`, id.String(), offset))
		next := nextOffset.FindStringSubmatch(answer)
		if next != nil {
			answer = strings.TrimSuffix(answer, next[0]) // A last line may speak of an attachment.
		}
		whole.WriteString(recallQuote.ReplaceAllString(answer, "$1"))
		if next == nil {
			return whole.String()
		}
		require.NotEqual(t, offset, next[1], "reading %v gets nowhere", id)
		offset = next[1]
	}
}
