package wire_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

// toolLoop makes up a request of about size bytes whose results have lines lines.
func toolLoop(tb testing.TB, api wire.API, size, lines int) []byte {
	output := strings.Repeat("\tif err := run(\"step\"); err != nil { return err }\n", lines)
	msgs := []contextmgr.Message{contextmgr.System("You are a coding agent."), contextmgr.User("Fix the build.")}
	for i := range size / (len(output) + 4*lines + 280) {
		id := fmt.Sprint("call_", i)
		msgs = append(msgs, contextmgr.Assistant("Reading the next file.", contextmgr.ToolCall(id, "read", fmt.Sprintf(`{"path":"src/%d.go"}`, i))),
			contextmgr.ToolResult(id, output))
	}
	return []byte(encodeView(tb, parseBody(tb, api, `{"messages":[],"input":[],"contents":[]}`), msgs...))
}

// BenchmarkParseAndEncode tags every message that can take a tag. Its x-unmarshal
// is the time as a multiple of one json.Unmarshal of the body into any.
func BenchmarkParseAndEncode(b *testing.B) {
	for _, api := range []wire.API{wire.OpenAIChat, wire.OpenAIResponses, wire.Anthropic, wire.Gemini} {
		for _, c := range []struct {
			name        string
			size, lines int
		}{{"500KB", 500e3, 30}, {"5MB", 5e6, 30}, {"500KB-short", 500e3, 2}} {
			b.Run(string(api)+"/"+c.name, func(b *testing.B) { benchmarkBody(b, api, toolLoop(b, api, c.size, c.lines)) })
		}
	}
	b.Run("anthropic/500KB-recorded", func(b *testing.B) { benchmarkBody(b, wire.Anthropic, corpus.Transcripts(b, "coding")[0].Request) })
}

func benchmarkBody(b *testing.B, api wire.API, body []byte) {
	view := withTags(parseBody(b, api, string(body)).Messages)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	var peer time.Duration
	for b.Loop() {
		r, err := wire.ParseRequest(api, body)
		require.NoError(b, err)
		_, err = r.Encode(view)
		require.NoError(b, err)

		b.StopTimer()
		var decoded any
		start := time.Now()
		err = json.Unmarshal(body, &decoded)
		peer += time.Since(start)
		require.NoError(b, err)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(peer), "x-unmarshal")
}
