package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/examples/integrations/internal/logbook"
	"github.com/winnow/winnow/examples/integrations/internal/scripted"
	"github.com/winnow/winnow/internal/testkit/strict"
)

const region = "eu-west-1"

var knownKeys = &strict.Credentials{AccessKeyID: madeUpKeys.AccessKeyID, SecretAccessKey: madeUpKeys.SecretAccessKey, Region: region}

// fakeConfig is for the fake at which the SDKs were last pointed.
func fakeConfig() aws.Config { return staticConfig(os.Getenv("AWS_ENDPOINT_URL"), region, madeUpKeys) }

func bothWays(t *testing.T, test func(t *testing.T, stream bool)) {
	for _, stream := range []bool{false, true} {
		t.Run(fmt.Sprint("streamed=", stream), func(t *testing.T) { test(t, stream) })
	}
}

// conversation has the texts of the user and the model in turn.
func conversation(texts ...string) *bedrockruntime.ConverseInput {
	input := &bedrockruntime.ConverseInput{ModelId: aws.String(model)}
	for i, text := range texts {
		role := []types.ConversationRole{types.ConversationRoleUser, types.ConversationRoleAssistant}[i%2]
		input.Messages = append(input.Messages, types.Message{Role: role, Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: text}}})
	}
	return input
}

// withDetours has the scripted model recall a hidden line, and has the provider
// refuse a later request as too long. It counts the steps of that.
func withDetours(t *testing.T, usual func(strict.Request) strict.Reply, steps *atomic.Int64) func(strict.Request) strict.Reply {
	const hiddenLine = "day 3, 14:00, pump P-102"
	return func(r strict.Request) strict.Reply {
		switch body := string(r.Body); {
		case r.Summary:
		case strings.Contains(body, "Page 30 of") && steps.CompareAndSwap(0, 1):
			assert.NotContains(t, body, hiddenLine)
			return strict.Reply{Thinking: "And day 3?", Calls: []strict.Call{{Name: "recall", Arguments: `{"query":"Page 3 of 40 day 3, 14:00"}`}}}
		case steps.CompareAndSwap(1, 2):
			assert.Contains(t, body, hiddenLine)
		case strings.Contains(body, "Page 38 of") && steps.CompareAndSwap(2, 3):
			return strict.Reply{Status: http.StatusBadRequest, Body: `{"message":"Input is too long for requested model."}`}
		}
		return usual(r)
	}
}

func TestToolLoopPastTheBudgetIsSignedThroughout(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		provider := &strict.Provider{Credentials: knownKeys, BindThinking: true, Cache: true}
		var detours atomic.Int64
		scripted.Run(t, provider, func(ctx context.Context) (string, error) {
			provider.Reply = withDetours(t, provider.Reply, &detours)
			client, err := newClient(fakeConfig(), logbook.Budget)
			require.NoError(t, err)
			return loop(ctx, client, stream)
		})
		assert.Empty(t, provider.Violations())
		assert.EqualValues(t, 3, detours.Load())

		requests := slices.DeleteFunc(provider.Requests(), func(r strict.Request) bool { return r.Summary })
		reasoned, cached := 0, 0
		for _, r := range requests {
			assert.Equal(t, []any{model, stream}, []any{r.Model, r.Stream})
			assert.GreaterOrEqual(t, strings.Count(string(r.Body), `"cachePoint"`), 2, "request %d", r.Number) // The provider refuses a fifth.
			reasoned, cached = reasoned+strings.Count(string(r.Body), `"signature"`), cached+r.Cached
		}
		assert.Positive(t, reasoned)
		assert.Positive(t, cached)
	})
}

func TestTheSDKReadsAReplyThatSpansARecall(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		scripted.Recall(t, func(managed *http.Client, history []string) (heard scripted.Heard) {
			unsigned := bedrockruntime.New(bedrockruntime.Options{BaseEndpoint: fakeConfig().BaseEndpoint, Region: region, HTTPClient: managed, AuthSchemePreference: []string{"noAuth"}})
			input := conversation(history...)
			input.ToolConfig = &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: types.ToolSpecification{
				Name: aws.String("read"), InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(logbook.Parameters())},
			}}}}
			reply, usage, err := ask(t.Context(), unsigned, input, stream)
			require.NoError(t, err)
			heard.InputTokens = int(*usage.InputTokens + *usage.CacheReadInputTokens + *usage.CacheWriteInputTokens)
			for _, block := range reply.Content {
				switch block := block.(type) {
				case *types.ContentBlockMemberText:
					heard.Text += block.Value
				case *types.ContentBlockMemberToolUse:
					heard.Calls = append(heard.Calls, *block.Value.Name)
				}
			}
			return heard
		})
	})
}

func TestTheSDKReadsWinnowsRefusal(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		provider := serve(t)
		client, err := newClient(fakeConfig(), 500)
		require.NoError(t, err)
		input := conversation("Hello.")
		input.System = []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: strings.Repeat("Mind the rules. ", 500)}}
		_, _, err = ask(t.Context(), client, input, stream)
		var refusal *types.ValidationException
		require.ErrorAs(t, err, &refusal)
		assert.Contains(t, refusal.ErrorMessage(), "system prompt")
		assert.Empty(t, provider.Requests())
	})
}

// overBudget returns a request that Winnow has to edit.
func overBudget() *bedrockruntime.ConverseInput {
	return conversation("Hello.", strings.Repeat("and so on ", logbook.Budget/2), "Well?")
}

func TestTheSDKReadsAFailureInTheMiddleOfAStream(t *testing.T) {
	provider := serve(t)
	var asked atomic.Bool
	provider.Reply = func(r strict.Request) strict.Reply {
		if r.Summary {
			return strict.Reply{Text: "They talked."}
		}
		if !asked.Swap(true) { // A reply of markup alone is asked for again.
			return strict.Reply{Thinking: "Hm.", Text: "<prune_suggestions></prune_suggestions>"}
		}
		return strict.Reply{Status: http.StatusTooManyRequests, Body: `{"message":"Slow down."}`}
	}
	client, err := newClient(fakeConfig(), logbook.Budget)
	require.NoError(t, err)
	_, _, err = ask(t.Context(), client, overBudget(), true)
	var throttled *types.ThrottlingException
	require.ErrorAs(t, err, &throttled)
	assert.Equal(t, "Slow down.", throttled.ErrorMessage())
}
