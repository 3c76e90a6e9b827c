package contextmgr_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/prune"
	"github.com/winnow/winnow/summarize"
)

// Each request is encoded, validated as a provider would, and counted again from
// its bytes.
func TestPromisesHoldOnSupportTranscripts(t *testing.T) {
	compressor := &summarize.OldestHalf{Client: summarize.ClientFunc(func(context.Context, summarize.Request) (summarize.Response, error) {
		return summarize.Response{Text: "The customer and the agent discussed an order."}, nil
	})}
	transcripts := corpus.Transcripts(t, "support")
	if testing.Short() {
		transcripts = transcripts[:10]
	}
	for _, budget := range []int{1800, 2500, 4000} {
		t.Run(fmt.Sprint("budget=", budget), func(t *testing.T) {
			var total replayTally
			for i, transcript := range transcripts {
				cfg := cm.Config{Budget: budget, Tokenizer: quarters}
				if i%4 != 0 {
					cfg.Pruner, cfg.Compressor = &prune.Suggested{}, compressor
				}
				total.replay(t, cfg, transcript)
			}
			require.Positive(t, total.edited)
			t.Logf("%d transcripts: %+v", len(transcripts), total)
		})
	}
}

type replayTally struct{ requests, edited, refused int }

func (n *replayTally) replay(t *testing.T, cfg cm.Config, transcript corpus.Transcript) {
	request, err := wire.ParseRequest(wire.OpenAIChat, transcript.Request)
	require.NoError(t, err)
	conv, err := cm.New(cfg)
	require.NoError(t, err)
	all := request.Messages
	for end := 2; end <= len(all); end++ {
		if end < len(all) && all[end].Role != cm.RoleAssistant || all[end-1].Role == cm.RoleAssistant {
			continue
		}
		n.requests++
		where := fmt.Sprintf("%s, first %d messages", transcript.ID, end)
		view, err := conv.FitHistory(t.Context(), cm.History{Messages: all[:end]})
		if err != nil {
			n.refused++
			require.ErrorAs(t, err, new(*cm.BudgetError), where)
			minimum, _ := protectedMinimum(cfg, all[:end])
			require.Greater(t, minimum, cfg.Budget, "%s: %v", where, err)
			continue
		}
		if len(view.Edits) > 0 {
			n.edited++
		}
		body, err := request.Encode(view.Messages)
		require.NoError(t, err, where)
		require.NoError(t, strict.Validate(strict.OpenAIChat, body), where)
		sent, err := wire.ParseRequest(wire.OpenAIChat, body)
		require.NoError(t, err, where)
		require.LessOrEqual(t, quarters.request(0, sent.Messages), cfg.Budget, where)
	}
}
