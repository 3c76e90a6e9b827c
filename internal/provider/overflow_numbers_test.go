package provider_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

var overflowCases = map[string]provider.Overflow{
	saying("maximum context length is 800 tokens. However, your messages resulted in 900 tokens"):                               {InputTokens: 900, Limit: 800, Shared: true},
	saying("Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,001 tokens"):              {InputTokens: 300_001, Limit: 272_000},
	saying("prompt is too long: 900 tokens > 800 maximum"):                                                                      {InputTokens: 900, Limit: 800},
	saying("input length and `max_tokens` exceed context limit: 700 + 200 > 800"):                                               {InputTokens: 700, Limit: 800, Shared: true},
	`[` + saying("The input token count (900) exceeds the maximum number of tokens allowed (800)") + `]`:                        {InputTokens: 900, Limit: 800},
	`{"message":"maximum context length is 800 tokens. You requested 900 tokens (700 in the messages, 200 in the completion)"}`: {InputTokens: 700, Limit: 800, Shared: true},

	saying("This model's maximum prompt length is 131072 but the request contains 537812 tokens."):                                                                                       {InputTokens: 537_812, Limit: 131_072},
	saying("prompt token count of 140000 exceeds the limit of 128000"):                                                                                                                   {InputTokens: 140_000, Limit: 128_000},
	saying("Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length"):                                                                     {InputTokens: 40_000, Limit: 32_768},
	saying("The decoder prompt (length 5000) is longer than the maximum model length of 4096. Make sure that it is no smaller."):                                                         {InputTokens: 5000, Limit: 4096},
	saying("The input (9000 tokens) is longer than the model's context length (8192 tokens)."):                                                                                           {InputTokens: 9000, Limit: 8192},
	saying("Your request exceeded model token limit: 262144 (requested: 291351)"):                                                                                                        {InputTokens: 291_351, Limit: 262_144},
	saying("The input token count exceeds the maximum number of tokens allowed (1048576)."):                                                                                              {Limit: 1_048_576},
	saying("`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 4000 `inputs` tokens and 500 `max_new_tokens`"):                                                                   {InputTokens: 4000, Limit: 4096, Shared: true},
	saying("'max_tokens' is too large: 7000. This model's maximum context length is 8192 tokens and your request has 2000 input tokens (7000 > 8192 - 2000)."):                           {InputTokens: 2000, Limit: 8192, Shared: true},
	saying("You passed 4000 input tokens and requested 500 output tokens. However, the model's context length is only 3500 tokens, resulting in a maximum input length of 3000 tokens."): {InputTokens: 4000, Limit: 3000},
	saying("maximum context length is 8192 tokens. You requested a total of 9000 tokens: 7000 tokens from the input messages and 2000 tokens for the completion"):                        {InputTokens: 7000, Limit: 8192, Shared: true},
	saying("Context length exceeded (400): at most 5 files are allowed"):                                                                                                                 {},
	// The size here is only the limit less the output, plus one.
	saying("maximum context length is 800 tokens. However, you requested 100 output tokens and your prompt contains at least 701 input tokens"): {Limit: 800, Shared: true},

	`{"error":{"code":400,"type":"exceed_context_size_error","n_prompt_tokens":900,"n_ctx":800}}`:                   {InputTokens: 900, Limit: 800},
	`{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long: 9 tokens > 8 maximum"}}}`: {InputTokens: 9, Limit: 8},
	`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`:                            {},
	`{"type":"error","code":"context_length_exceeded"}`:                                                             {},
	`{"type":"error","error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`:                     {InputTokens: 210_000, Limit: 200_000},
	`Input is too long for requested model.`:                                                                        {},
	saying("prompt is too long: 99999999999999999999 tokens > 800 maximum"):                                         {Limit: 800},
}

func TestParseOverflowReadsTheNumbers(t *testing.T) {
	for body, want := range overflowCases {
		got, ok := provider.ParseOverflow(400, body)
		assert.True(t, ok, body)
		assert.Equal(t, want, got, body)
	}
}

func TestLookAlikesAreNotOverflows(t *testing.T) {
	for body, status := range map[string]int{
		saying("prompt is too long: 900 tokens > 800 maximum"):                                    429,
		saying("Request too large on tokens per min (TPM): reduce the length of the messages"):    413,
		`{"error":{"type":"request_too_large","message":"Request exceeds the maximum size"}}`:     413,
		saying("max_tokens: 900 > 800, which is the maximum allowed number of output tokens"):     400,
		saying("maximum context length is 800 tokens. However, you requested 9000 output tokens"): 400,
		`{"choices":[{"message":{"content":"prompt is too long"}}]}`:                              200,
		`A page that says prompt is too long`:                                                     200,
		``:                                                                                        400,
	} {
		_, ok := provider.ParseOverflow(status, body)
		assert.False(t, ok, body)
	}
}

func TestRecordedErrorsAreClassedRightly(t *testing.T) {
	type row struct {
		ID, Body string
		Status   int
		Overflow bool
	}
	for _, r := range corpus.Rows[row](t, "corpus/errors.jsonl") {
		got, ok := provider.ParseOverflow(r.Status, r.Body)
		assert.Equal(t, r.Overflow, ok, r.ID)
		if got.InputTokens > 0 {
			assert.Greater(t, got.InputTokens, got.Limit, r.ID)
			assert.Positive(t, got.Limit, r.ID)
		}
	}
}

func FuzzParseOverflow(f *testing.F) {
	for body := range overflowCases {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		got, ok := provider.ParseOverflow(400, body)
		require.True(t, got.InputTokens >= 0 && got.Limit >= 0)
		require.True(t, ok || got == provider.Overflow{})
	})
}
