package contextmgr_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func TestAWordThatWasThereBeforeMakesNoRedactionAClearing(t *testing.T) {
	summary := "Jane Roe paid."
	s := newScene(t, cm.Config{Budget: 2000, Compressor: cm.CompressorFunc(func(context.Context, cm.Span) (cm.Summary, error) {
		return cm.Summary{Text: summary}, nil
	})})
	history := []cm.Message{cm.User("Go."), calling("a"), cm.ToolResult("a", "Payment cleared for Jane Roe, 12 Elm St")}
	for range 12 {
		history = append(history, cm.Assistant(wordy("well", 150)), cm.User(wordy("then", 150)))
	}
	require.Contains(t, shownText(s.fitHistory(cm.History{Messages: history})), "Jane Roe paid")
	history[2], summary = cm.ToolResult("a", "Payment cleared for [removed]"), "Someone paid."
	assert.NotContains(t, shownText(s.fitHistory(cm.History{Messages: history})), "Jane Roe")
}

func TestARedactedSystemPromptLeavesTheStore(t *testing.T) {
	memory := &memstore.Store{}
	channels := newReplica(t, cm.ChannelsConfig{Store: memory, Config: func(string) cm.Config { return cm.Config{Budget: 2000} }})
	for _, prompt := range []string{"The word is heron.", "The word is [REDACTED]."} {
		require.NoError(t, channels.Update(t.Context(), "key", func(conv *cm.Conversation) error {
			_, err := conv.FitHistory(t.Context(), cm.History{Messages: []cm.Message{cm.System(prompt), cm.User("Go.")}})
			return err
		}))
		assert.Contains(t, memory.Dump(), prompt)
	}
	assert.NotContains(t, memory.Dump(), "heron")
}
