package wire_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/wire"
)

func TestNotEveryBlockWithoutATypeIsConverses(t *testing.T) {
	for body, want := range map[string]wire.API{
		`[{"role":"user","content":[{"text":"a"},{"cachePoint":{"type":"default"}}]}]`:                    wire.BedrockConverse,
		`[{"role":"user","content":[{"type":"text","text":"a"},{"cachePoint":{"type":"default"}}]}]`:      wire.OpenAIChat,
		`[{"role":"user","content":[{"image_url":{"url":"a.png"}}]}]`:                                     wire.OpenAIChat,
		`{"system":"s","messages":[{"role":"user","content":[{"type":"text","text":"a"},{"text":"b"}]}]}`: wire.Anthropic,
	} {
		assert.Equal(t, want, wire.Detect([]byte(body), ""), body)
	}
}
