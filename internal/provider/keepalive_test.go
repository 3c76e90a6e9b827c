package provider_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func TestKeepAlivesPassAtOnce(t *testing.T) {
	const comment = ": keep-alive\n\n"
	role, empty := events(`{"choices":[{"delta":{"role":"assistant"}}]}`), events(`{"choices":[{"delta":{"content":""}}]}`)
	start, ping := events(`{"type":"message_start"}`), "event: ping\n"+events(`{"type":"ping"}`)
	text := events(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
	created := events(`{"type":"response.created","sequence_number":0}`)
	item := events(`{"type":"response.output_item.added","sequence_number":1,"item":{"type":"message"}}`)
	blank := events(`{"candidates":[{"content":{"parts":[{"text":""}]}}]}`)
	for _, c := range []struct{ api, sent, want string }{
		{strict.OpenAIChat, role + comment, comment},
		{strict.OpenAIChat, role + "\n", "\n"},
		{strict.OpenAIChat, role + empty, role + empty},
		{strict.OpenAIChat, role + events(`{"choices":[]}`), role + events(`{"choices":[]}`)},
		{strict.Anthropic, start + comment, comment},
		{strict.Anthropic, start + text + ping + ping, start + ping + ping},
		{strict.OpenAIResponses, created + comment, comment},
		{strict.OpenAIResponses, created + item + events(`{"type":"keepalive","sequence_number":2}`), created + events(`{"type":"keepalive","sequence_number":1}`)},
		{strict.Gemini, blank + comment, comment},
		{strict.Gemini, blank + blank, blank + blank},
	} {
		var got strings.Builder
		waited := false
		silence := readerFunc(func([]byte) (int, error) {
			waited = true
			assert.Equal(t, c.want, got.String(), "%s, after %q", c.api, c.sent)
			return 0, io.EOF
		})
		source := io.NopCloser(io.MultiReader(strings.NewReader(c.sent), silence))
		stream := provider.NewStream(source, cleaner(c.api), func(provider.Ending) (*provider.Sequel, error) { return nil, nil })
		_, err := io.Copy(&got, iotest.OneByteReader(stream))
		require.NoError(t, err)
		assert.True(t, waited)
	}
}
