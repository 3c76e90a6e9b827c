package provider_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/internal/provider"
)

func saying(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }

func TestOverflowInOtherWords(t *testing.T) {
	for message, limit := range map[string]int{
		"InternalError.Algo.InvalidParameter: Range of input length should be [1, 3000]": 3000,
		"Prompt exceeds max length":                                                              0,
		"Context size has been exceeded.":                                                        0,
		"Context overflow: try less":                                                             0,
		"invalid params, context window exceeds limit":                                           0,
		"Input length 9000 exceeds the maximum allowed input length of 8192 tokens":              8192,
		"Total tokens of image and text exceed max message tokens":                               0,
		"too many tokens: total number of tokens in the prompt cannot exceed 4081":               4081,
		"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096":             4096,
		"The number of tokens to keep from the initial prompt is greater than the context":       0,
		"The conversation is too long for a context window of 32,768 tokens":                     32768,
		"This request does not fit in the model's context window":                                0,
		"Request too large for the model: its input limit is 8000 tokens":                        8000,
		"Input length (9000) exceeds model's maximum context length (3000).":                     3000,
		"Error code: 400 - context length exceeded for llama-3.1-8b-2407: 40,100 > 32k":          32000,
		"prompt too long: 7000 input tokens and 2000 output tokens, but the model supports 8192": 8192,
		"context length exceeded: 3000 tokens of tools and 9000 of messages":                     0,
		"Input exceeds the context window: 3000 system tokens, 9000 message tokens":              0,
		"The prompt is too long. It has 9000 tokens, 3000 of them cached":                        0,
		"Prompt too long: 9000 tokens for a model with a 4096 token limit":                       4096,
		"prompt too long (9000 tokens, max 4096)":                                                4096,
		"The input is too long: 9000 / 4096 tokens":                                              4096,
		"Input token count 9000 is greater than 4096":                                            4096,
		"Requested tokens (9000) exceed context window of 4096":                                  4096,
		"prompt too long; exceeded max context length by 1200 tokens (request id 88123)":         0,
	} {
		for _, status := range []int{200, 400, 500} {
			overflow, ok := provider.ParseOverflow(status, saying(message))
			assert.True(t, ok, message)
			assert.Equal(t, limit, overflow.Limit, message)
		}
	}
}

func TestOfTwoSizesTheSmallerIsTheLimit(t *testing.T) {
	read := func(message string) provider.Overflow {
		overflow, ok := provider.ParseOverflow(400, fmt.Sprintf(`{"error":{"code":"context_length_exceeded","message":%q}}`, message))
		assert.True(t, ok, message)
		return overflow
	}
	for _, message := range []string{
		"Die Eingabe hat 9000 Tokens, erlaubt sind 4096.",
		"输入的token数为9000,超过模型上限4096",
		"Le prompt compte 9000 jetons, la limite est de 4096.",
		"Запрос содержит 9000 токенов при лимите 4096",
		"Error 400: 9000 tokens sent, 4096 available",
		"n_keep: 9000 >= n_ctx: 4096",
		"Context size: 9000 tokens. The model can handle 4096.",
		"The model takes 4096 tokens and the request has more than 9000",
	} {
		assert.Equal(t, provider.Overflow{InputTokens: 9000, Limit: 4096}, read(message), message)
	}
	for message, limit := range map[string]int{
		"9000 input and 500 output tokens, and there is room for 4096":                      4096,
		"3000 input and 2000 output tokens, and there is room for 4096":                     0,
		"3000 input and 2000 output tokens make 5000":                                       0,
		"tools: 3000, messages: 9000":                                                       0,
		"The model's context length is 4096 tokens and your request has 3000":               4096,
		"The number of input and maximum output tokens (9000) exceeded the limit (4096).":   4096,
		"prompt + max_tokens = 9000 > 4096":                                                 4096,
		"Too long by 4904 tokens. Send fewer inputs. The limit for this model is 4096 now.": 4096,
	} {
		assert.Equal(t, limit, read(message).Limit, message)
	}
}

func TestTooBulky(t *testing.T) {
	for _, message := range []string{
		"Request payload size exceeds the limit: 20971520 bytes.", "request body too large", "too many total text bytes: 17929476 > 16000000",
		"Too much media: 0 document pages + 101 images > 100",
		"At most 5 image(s) may be provided in one request.", "Exceeded maximum number of images (50) allowed in the request.",
	} {
		_, inTokens := provider.ParseOverflow(400, saying(message))
		assert.False(t, inTokens, message)
		assert.True(t, provider.TooBulky(400, saying(message)), message)
	}
	assert.True(t, provider.TooBulky(413, ""))
	assert.False(t, provider.TooBulky(413, saying("Request too large on tokens per minute (TPM)")))
}

func TestWhatAShorterHistoryCannotCureIsNoOverflow(t *testing.T) {
	for _, message := range []string{
		"context deadline exceeded", "context canceled", "Too many tokens, please wait before trying again.", "Too many tokens per day",
		"Invalid 'input[3].name': string too long.", "messages.1.content.0.image: image exceeds 5 MB maximum",
		"max_tokens is too large: 9000. This model supports at most 4096 completion tokens",
		"You exceeded your current quota for input tokens", "Internal server error",
	} {
		for _, status := range []int{400, 500} {
			_, ok := provider.ParseOverflow(status, saying(message))
			assert.False(t, ok || provider.TooBulky(status, saying(message)), message)
		}
	}
}
