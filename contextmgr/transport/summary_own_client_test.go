package transport_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/summarize"
)

func TestASummariserMayCallThroughTheManagedClient(t *testing.T) {
	var r *rig
	ask := func(ctx context.Context) (string, error) {
		a := r.agent(strict.OpenAIChat, false)
		a.AddUser("Sum it up.")
		body := a.Body()
		reply, err := a.Send(ctx)
		if err == nil {
			assert.Equal(t, string(body), r.last())
		}
		return reply.Text, err
	}
	for _, cfg := range []transport.Config{
		{Summarizer: summarize.ClientFunc(func(ctx context.Context, _ summarize.Request) (summarize.Response, error) {
			text, err := ask(ctx)
			return summarize.Response{Text: text}, err
		})},
		{Configure: func(_ string, cfg *contextmgr.Config) {
			cfg.Compressor = contextmgr.CompressorFunc(func(ctx context.Context, _ contextmgr.Span) (contextmgr.Summary, error) {
				text, err := ask(ctx)
				return contextmgr.Summary{Text: text}, err
			})
		}},
	} {
		for _, id := range []string{"", "job"} {
			cfg.Budget = 1200
			r = newRig(t, cfg)
			ctx, cancel := context.WithTimeout(transport.WithConversation(t.Context(), id), 20*time.Second)
			defer cancel()
			a := r.agent(strict.OpenAIChat, false)
			for turn := range 20 {
				_, err := a.Say(ctx, prose(turn, 60))
				require.NoError(t, err)
			}
			assert.Contains(t, r.last(), summaryText, "the provider gives it only to a request that is marked")
			assert.Len(t, r.keys(), 1)
		}
	}
}
