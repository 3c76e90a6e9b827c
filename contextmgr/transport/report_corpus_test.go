package transport_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/tokenizer"
)

var full = flag.Bool("full", false, "replay every transcript, not a sample")

// replayed is what the provider charged for some requests, and what Winnow reported of them.
type replayed struct {
	count func(api string, body []byte) int

	tokens, fitted, savedTokens, allTokens int
	bill, savedMoney                       float64
}

func TestReportsAgainstTheProvidersBill(t *testing.T) {
	t.Parallel()
	t.Run("bytes", func(t *testing.T) { compareWithBill(t, nil, tolerance{predicted: 0.05, tokens: 0.02, money: 0.02}) })
	// A harder case: the provider counts with another vocabulary than the model's.
	t.Run("tokens", func(t *testing.T) {
		compareWithBill(t, countTexts(), tolerance{predicted: 0.2, tokens: 0.05, money: 0.1})
	})
}

// countTexts counts each string of a request with a real vocabulary, and one more
// token for its framing.
func countTexts() func(string, []byte) int {
	model, _ := tokenizer.Lookup("gpt-4o")
	known := map[string]int{}
	var count func(v any) int
	count = func(v any) (tokens int) {
		switch v := v.(type) {
		case string:
			if known[v] == 0 {
				known[v] = model.Tokenizer.Count(v) + 1
			}
			return known[v]
		case []any:
			for _, element := range v {
				tokens += count(element)
			}
		case map[string]any:
			for name, member := range v {
				if name != "signature" { // It is not text that a model reads.
					tokens += count(member)
				}
			}
		}
		return tokens
	}
	return func(_ string, body []byte) int {
		var request any
		_ = json.Unmarshal(body, &request) // The provider has validated it.
		return count(request)
	}
}

type tolerance struct{ predicted, tokens, money float64 }

func compareWithBill(t *testing.T, count func(string, []byte) int, within tolerance) {
	for _, set := range []struct {
		name           string
		budget, sample int
	}{{"coding", 16_000, 1}, {"support", 2400, 12}, {"chat", 4000, 1}} {
		t.Run(set.name, func(t *testing.T) {
			if testing.Short() && set.name != "support" {
				t.Skip("skipped: long transcripts")
			}
			observed, managed := replayed{count: count}, replayed{count: count}
			transcripts := corpus.Transcripts(t, set.name)
			for i, transcript := range transcripts {
				if *full || i%(len(transcripts)/set.sample) == 0 {
					observed.replay(t, transcript, transport.Config{Budget: set.budget, Observe: true})
					managed.replay(t, transcript, transport.Config{Budget: set.budget})
				}
			}
			// An observed run is billed as one without Winnow.
			t.Logf("tokens: %d predicted, %d sent when managed", observed.fitted, managed.tokens)
			t.Logf("tokens saved: %d reported, %d true", managed.savedTokens, observed.allTokens-managed.allTokens)
			t.Logf("money saved: %.4f reported, %.4f true, %.4f predicted, of %.4f", managed.savedMoney, observed.bill-managed.bill, observed.savedMoney, observed.bill)
			assert.InEpsilon(t, managed.tokens, observed.fitted, within.predicted)
			assert.InEpsilon(t, observed.allTokens-managed.allTokens, managed.savedTokens, within.tokens)
			assert.InEpsilon(t, observed.bill-managed.bill, managed.savedMoney, within.money)
			if count == nil {
				assert.InDelta(t, observed.bill-managed.bill, observed.savedMoney, observed.bill/10, "the forecast, to a tenth of the whole bill")
			}
		})
	}
}

// replay sends the history as it stood before each of the recorded replies.
func (total *replayed) replay(t *testing.T, transcript corpus.Transcript, cfg transport.Config) {
	var fields map[string]json.RawMessage
	var messages []json.RawMessage
	var model string
	require.NoError(t, json.Unmarshal(transcript.Request, &fields))
	require.NoError(t, json.Unmarshal(fields["messages"], &messages))
	require.NoError(t, json.Unmarshal(fields["model"], &model))
	delete(fields, "messages")
	if transcript.API == strict.Anthropic {
		fields["cache_control"] = json.RawMessage(`{"type":"ephemeral"}`)
	}
	start, err := json.Marshal(fields)
	require.NoError(t, err)
	start = append(start[:len(start)-1], `,"messages":[`...)

	var body []byte
	prices := contextmgr.Prices{Input: 3, CacheRead: 0.3, CacheWrite: 3.75, Output: 15}
	provider := &strict.Provider{Cache: true, Count: total.count, ForgetBodies: true, Reply: func(req strict.Request) strict.Reply {
		text := "A scripted reply."
		if req.Summary {
			text = strings.Repeat("A scripted summary. ", 20)
		} else {
			total.tokens += req.Tokens
		}
		assert.True(t, !cfg.Observe || bytes.Equal(body, req.Body), "the provider gets the client's bytes")
		output := (len(text) + 3) / 4
		total.allTokens += req.Tokens + output
		total.bill += (float64(req.Tokens-req.Cached-req.Written)*prices.Input + float64(req.Cached)*prices.CacheRead +
			float64(req.Written)*prices.CacheWrite + float64(output)*prices.Output) / 1e6
		return strict.Reply{Text: text}
	}}
	cfg.Base, cfg.CacheTTL, cfg.Models = provider, -1, []tokenizer.Model{{Name: model, Prices: prices}}
	cfg.Configure = func(_ string, cfg *contextmgr.Config) { cfg.ClipRequest = true }
	cfg.OnRequest = func(_ context.Context, r transport.Report) {
		total.fitted += r.After.Input
		total.savedTokens += r.TokensSaved
		total.savedMoney += r.MoneySaved
	}
	winnow, err := transport.New(cfg)
	require.NoError(t, err)
	path := map[string]string{strict.Anthropic: "/v1/messages", strict.OpenAIChat: "/v1/chat/completions"}[transcript.API]

	roles := make([]struct{ Role string }, len(messages))
	for i := range messages {
		require.NoError(t, json.Unmarshal(messages[i], &roles[i]))
	}
	var lastEnd, lastEndMarked []byte
	for i, message := range messages {
		start = append(start, message...)
		if roles[i].Role != "assistant" && roles[i].Role != "system" && (i == len(messages)-1 || roles[i+1].Role == "assistant") {
			body = slices.Concat(start, []byte("]}"))
			if transcript.API == strict.Anthropic {
				// A turn may be longer than the look-back, so the client marks the last request's end too.
				body = slices.Concat(lastEndMarked, body[len(lastEnd):])
				lastEnd, lastEndMarked = start, slices.Concat(start[:len(start)-len(message)], withMarker(message))
			}
			resp, err := winnow.Client().Post("http://provider.invalid"+path, "application/json", bytes.NewReader(body))
			require.NoError(t, err)
			answer, _ := io.ReadAll(resp.Body)
			resp.Body.Close()
			require.Equal(t, http.StatusOK, resp.StatusCode, "%s, message %d: %s", transcript.ID, i, answer)
		}
		start = append(start, ',')
	}
}

func withMarker(message []byte) []byte {
	const marker = `{"type":"ephemeral"}`
	root := rawjson.Of(string(message))
	var patch rawjson.Patch
	if content := root.Get("content"); content.Kind() == rawjson.String {
		patch.Replace(content, "["+rawjson.NewObject("type", `"text"`, "text", content.Raw(), "cache_control", marker)+"]")
	} else {
		patch.Set(content.Index(content.Len()-1), "cache_control", marker)
	}
	return patch.AppendTo(nil, root)
}
