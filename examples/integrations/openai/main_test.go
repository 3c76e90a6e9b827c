package main

import (
	"context"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestToolLoopPastTheBudget(t *testing.T) {
	for api, loop := range map[string]func(context.Context, openai.Client) (string, error){
		strict.OpenAIChat: chatLoop, strict.OpenAIResponses: responsesLoop,
	} {
		t.Run(api, func(t *testing.T) {
			provider := &strict.Provider{}
			scripted.Run(t, provider, func(ctx context.Context) (string, error) { return run(ctx, loop) })
			assert.Empty(t, provider.Violations())
		})
	}
}
