package contextmgr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestNoAttachmentIsHiddenWhileTheViewFits(t *testing.T) {
	const budget = 10_000
	document := cm.Part{Kind: cm.PartMedia, Media: &cm.Media{Type: "application/pdf", Pages: 2}}
	for _, attachedAt := range []int{0, 3} {
		conv, err := cm.New(cm.Config{Budget: budget, Tokenizer: cm.TokenizerFunc(func(text string) int { return len(text) / 4 })})
		require.NoError(t, err)
		var last cm.View
		for turn := 0; ; turn++ {
			if turn == 200 {
				require.Zero(t, attachedAt, "only one that opens the conversation stays for good")
				break
			}
			id := fmt.Sprint("call_", turn)
			messages := []cm.Message{cm.User(strings.Repeat("Please go on. ", 30)), cm.Assistant("", cm.ToolCall(id, "look", "{}")), cm.ToolResult(id, "Seen.")}
			if turn == attachedAt {
				messages[0].Parts = append(messages[0].Parts, document)
			}
			for _, m := range messages {
				_, err = conv.Add(m)
				require.NoError(t, err)
			}
			view, err := conv.Fit(t.Context())
			require.NoError(t, err)
			shown := slices.ContainsFunc(view.Messages, func(m cm.Message) bool {
				return slices.ContainsFunc(m.Parts, func(p cm.Part) bool { return p.Kind == cm.PartMedia })
			})
			if turn >= attachedAt && !shown {
				require.Greater(t, last.Tokens, budget-300, "attached at turn %d, hidden at %d", attachedAt, turn)
				break
			}
			last = view
		}
	}
}
