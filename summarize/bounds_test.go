package summarize_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/summarize"
)

func coldHistory(steps int) contextmgr.Span {
	span := toolStep("", "")
	span.Steps, span.Needed, span.Budget = nil, steps, 2000
	for i := range steps {
		span.Steps = append(span.Steps, toolStep("{}", fmt.Sprintf("step %d.", i)).Steps...)
	}
	return span
}

func assertCovers(t *testing.T, summary contextmgr.Summary, client *recorder) {
	t.Helper()
	assert.Equal(t, fmt.Sprintf("summary-%d.", len(client.requests)), summary.Text)
	assert.Contains(t, client.prompts(), fmt.Sprintf("step %d.", summary.Steps-1))
	assert.NotContains(t, client.prompts(), fmt.Sprintf("step %d.", summary.Steps))
}

func TestStepsBeyondTheLastCallAreNotRead(t *testing.T) {
	span, counted := coldHistory(20_000), 0
	span.Tokenizer = contextmgr.TokenizerFunc(func(text string) int { counted++; return perFourBytes(text) })
	client := &recorder{}
	summary, err := (&summarize.WorkingNotes{Client: client}).Compress(t.Context(), span)
	require.NoError(t, err)
	assert.Len(t, client.requests, 4)
	assertCovers(t, summary, client)
	assert.Less(t, counted, 10_000)
}

func TestWhatIsDoneOutlivesAFailure(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		good := &recorder{}
		client := summarize.ClientFunc(func(ctx context.Context, r summarize.Request) (summarize.Response, error) {
			if len(good.requests) < 2 {
				return good.Complete(ctx, r)
			} else if cancelled {
				cancel()
				return summarize.Response{Text: "Half a sen", InputTokens: 5}, nil
			}
			return summarize.Response{InputTokens: 5}, errors.New("down")
		})
		summary, err := (&summarize.OldestHalf{Client: client}).Compress(ctx, coldHistory(1000))
		cancel()
		require.NoError(t, err)
		assertCovers(t, summary, good)
		assert.Equal(t, 25, summary.InputTokens)
	}
}

// slow takes ten seconds of test time for each call.
func slow(client summarize.Client) summarize.Client {
	return summarize.ClientFunc(func(ctx context.Context, r summarize.Request) (summarize.Response, error) {
		select {
		case <-time.After(10 * time.Second):
			return client.Complete(ctx, r)
		case <-ctx.Done():
			return summarize.Response{}, ctx.Err()
		}
	})
}

func TestTheWaitIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, start := &recorder{}, time.Now()
		summary, err := (&summarize.OldestHalf{Client: slow(client), MaxWait: 35 * time.Second}).Compress(t.Context(), coldHistory(1000))
		require.NoError(t, err)
		assertCovers(t, summary, client)
		assert.Equal(t, 30*time.Second, time.Since(start), "no call is begun that would run out of time")

		_, err = (&summarize.OldestHalf{Client: slow(client), MaxWait: time.Second}).Compress(t.Context(), coldHistory(1000))
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAGiantEarlierSummaryDoesNotStopEverySummary(t *testing.T) {
	span := userSteps("first", "next")
	span.Earlier = strings.Repeat("word ", 20_000)
	summary, _ := compress(t, summarize.OldestHalf{MaxCalls: 2}, span)
	assert.Equal(t, 1, summary.Steps)
}

func TestAGiantStepDoesNotStopEverySummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, o := range []summarize.OldestHalf{{MaxCalls: 3}, {MaxWait: 35 * time.Second}} {
			client := &recorder{}
			o.Client = slow(client)
			summary, err := o.Compress(t.Context(), userSteps(strings.Repeat("word ", 20_000), "next"))
			require.NoError(t, err)
			assert.Equal(t, 1, summary.Steps)
			require.Len(t, client.requests, 3)
			last := client.requests[2]
			assert.Contains(t, last.Prompt, "the rest omitted")
			assert.LessOrEqual(t, len(last.System)+len(last.Prompt)+last.MaxTokens, 2000)
		}
	})
}
