package provider_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestCleanKeepsOtherBytes(t *testing.T) {
	withBlock := func(body string) string {
		quoted := rawjson.Quote(block)
		return strings.ReplaceAll(body, "BLOCK", quoted[1:len(quoted)-1])
	}
	for _, c := range []struct{ api, body, want string }{
		{strict.OpenAIChat, `{"n": 12345678901234567890, "choices":[{"message":{"content":"Hi.\nBLOCK", "x":"\u00e9"}}]}`,
			`{"n": 12345678901234567890, "choices":[{"message":{"content":"Hi.", "x":"\u00e9"}}]}`},
		{strict.Anthropic, `{"content":[{"type":"thinking","thinking":"BLOCK"},{"type":"text","text":"BLOCK"}]}`,
			`{"content":[{"type":"thinking","thinking":"BLOCK"}]}`},
		{strict.Gemini, `{"candidates":[{"content":{"parts":[{"text":"BLOCK","thoughtSignature":"s"}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"text":"","thoughtSignature":"s"}]}}]}`},
		{strict.OpenAIResponses, `{"instructions":"Write BLOCK","output":[],"output_text":"Hi.\nBLOCK"}`,
			`{"instructions":null,"output":[],"output_text":"Hi."}`},
	} {
		assert.Equal(t, withBlock(c.want), cleaner(c.api).Clean(withBlock(c.body)))
		assert.Equal(t, withBlock(c.body), provider.Cleaner{Request: cleaner(c.api).Request}.Clean(withBlock(c.body)))
	}
}
