package provider_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/eventstream"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// A reply with markup on both sides of the words that it cites, which start as the tag does.
const (
	cited   = "msg 界🙂 holds."
	lead    = "[msg:007][tokens:114][tally:2310]\nÉ🙂: [msg:008][tokens:1][tally:2] "
	written = lead + cited + "\n\n" + block
	shown   = "É🙂: " + cited
	looking = "Voilà."
)

// rounds returns what the client gets of streamed replies that follow one another.
func rounds(t *testing.T, c provider.Cleaner, replies ...string) string {
	next := func() io.ReadCloser {
		defer func() { replies = replies[1:] }()
		return io.NopCloser(strings.NewReader(replies[0]))
	}
	out, err := io.ReadAll(provider.NewStream(next(), c, func(provider.Ending) (*provider.Sequel, error) {
		if len(replies) == 0 {
			return nil, nil
		}
		return &provider.Sequel{Body: next(), Cleaner: c}, nil
	}))
	require.NoError(t, err)
	return string(out)
}

// runeSpan and byteSpan give the place of words that come after a text.
func runeSpan(before, words string) string {
	return fmt.Sprintf(`"start_index":%d,"end_index":%d`, utf8.RuneCountInString(before), utf8.RuneCountInString(before+words))
}

func byteSpan(before, words string) string {
	return fmt.Sprintf(`"startIndex":%d,"endIndex":%d`, len(before), len(before+words))
}

func TestChatAnnotationsFollowTheText(t *testing.T) {
	c := cleaner(strict.OpenAIChat)
	notes := func(span string) string {
		return `"annotations":[{"type":"url_citation","url_citation":{` + span + `}}]`
	}
	whole := func(text, span string) string {
		return `{"choices":[{"message":{"content":` + rawjson.Quote(text) + `,` + notes(span) + `}}]}`
	}
	stream := func(text, span string) string {
		return events(`{"choices":[{"delta":{"content":`+rawjson.Quote(text)+`}}]}`, `{"choices":[{"delta":{`+notes(span)+`},"finish_reason":"stop"}]}`, "[DONE]")
	}
	first, span := runeSpan("", looking), runeSpan(lead, cited)
	assert.Equal(t, whole(shown, runeSpan("É🙂: ", cited)), c.Clean(whole(written, span)))
	assert.Contains(t, rounds(t, c, stream(written, span)), runeSpan("É🙂: ", cited))
	for _, joined := range []string{
		provider.Join(c.Request.Provider, whole(looking, first), c.Clean(whole(written, span))),
		rounds(t, c, stream(looking, first), stream(written, span)),
	} {
		assert.Contains(t, joined, first)
		assert.Contains(t, joined, runeSpan(looking+"\n\nÉ🙂: ", cited))
	}
}

func TestResponsesAnnotationsFollowTheText(t *testing.T) {
	c := cleaner(strict.OpenAIResponses)
	note := `{"type":"url_citation",` + runeSpan(lead, cited) + `}`
	file := func(text string) string {
		return fmt.Sprintf(`{"type":"file_citation","index":%d}`, utf8.RuneCountInString(text))
	}
	part := `{"type":"output_text","text":` + rawjson.Quote(written) + `,"annotations":[` + note + `,` + file(written) + `]}`
	item := `{"type":"message","content":[` + part + `]}`
	response := `{"output":[` + item + `]}`
	assert.Contains(t, c.Clean(response), runeSpan("É🙂: ", cited)+`},`+file(shown))
	out := rounds(t, c, events(
		`{"type":"response.output_item.added","item":{"type":"message"}}`,
		`{"type":"response.content_part.added","part":{"type":"output_text"}}`,
		`{"type":"response.output_text.delta","delta":`+rawjson.Quote(lead+cited)+`}`,
		`{"type":"response.output_text.annotation.added","annotation":`+note+`}`,
		`{"type":"response.content_part.done","part":`+part+`}`,
		`{"type":"response.output_item.done","item":`+item+`}`,
		`{"type":"response.completed","response":`+response+`}`))
	assert.Equal(t, 4, strings.Count(out, runeSpan("É🙂: ", cited)))
}

func TestGeminiSegmentsFollowTheText(t *testing.T) {
	c := cleaner(strict.Gemini)
	part := func(text string) string { return `{"text":` + rawjson.Quote(text) + `}` }
	support := func(segment string, chunk int) string {
		return fmt.Sprintf(`{"segment":{%s},"groundingChunkIndices":[%d]}`, segment, chunk)
	}
	reply := func(parts, chunks, supports, citations string) string {
		return `{"candidates":[{"content":{"parts":[` + parts + `]},"finishReason":"STOP","groundingMetadata":{"groundingChunks":[` + chunks +
			`],"groundingSupports":[` + supports + `]},"citationMetadata":{"citationSources":[` + citations + `]}}]}`
	}
	raw, moved := byteSpan(lead, cited), byteSpan("É🙂: ", cited)
	later := c.Clean(reply(part(block)+","+part(written), `"b"`, support(`"partIndex":1,`+raw, 0), "{"+byteSpan(block+lead, cited)+"}"))
	assert.Contains(t, later, "[{"+moved+"}]")
	assert.Contains(t, later, support(`"partIndex":0,`+moved, 0))

	later = c.Clean(reply(part(written), `"b"`, support(raw, 0), "{"+raw+"}"))
	assert.Equal(t, reply(part(shown), `"b"`, support(moved, 0), "{"+moved+"}"), later)
	first, after := support(`"endIndex":3`, 0), byteSpan(looking+"É🙂: ", cited)
	earlier := reply(part(looking), `"a"`, first, "")
	assert.Equal(t, reply(part(looking)+","+part(shown), `"a","b"`, first+","+support(moved+`,"partIndex":1`, 1), "{"+after+"}"),
		provider.Join(c.Request.Provider, earlier, later))

	out := rounds(t, c, events(earlier), events(`{"candidates":[{"content":{"parts":[`+part(lead+cited)+`]}}]}`, reply(part("\n\n"+block), `"b"`, support(raw, 0), "{"+raw+"}")))
	assert.Contains(t, out, first)
	assert.Equal(t, 2, strings.Count(out, after))
}

func TestSourcesAreNumberedAsInTheClientsHistory(t *testing.T) {
	type dialect struct {
		document, result, plain string // with %s for the content
		documentKey, resultKey  string
		citation                func(key string, index int) string
		whole, stream           func(citation string) string
	}
	for api, d := range map[string]dialect{
		strict.Anthropic: {
			`{"type":"document","source":{"data":"%s"},"citations":{"enabled":true}}`,
			`{"type":"tool_result","content":[{"type":"search_result","source":"%s","citations":{"enabled":true}}]}`,
			`{"type":"document","source":{"data":"%s"}}`, "document_index", "search_result_index",
			func(key string, index int) string { return fmt.Sprintf(`{%q:%d}`, key, index) },
			func(c string) string { return `{"content":[{"type":"text","text":"So.","citations":[` + c + `]}]}` },
			func(c string) string {
				return events(`{"type":"content_block_delta","index":0,"delta":{"type":"citations_delta","citation":` + c + `}}`)
			},
		},
		strict.BedrockConverse: {
			`{"document":{"source":{"text":"%s"},"citations":{"enabled":true}}}`,
			`{"toolResult":{"content":[{"searchResult":{"source":"%s","citations":{"enabled":true}}}]}}`,
			`{"document":{"source":{"text":"%s"}}}`, "documentIndex", "searchResultIndex",
			func(key string, index int) string {
				return fmt.Sprintf(`{"location":{"somewhere":{%q:%d}}}`, key, index)
			},
			func(c string) string {
				return `{"output":{"message":{"content":[{"citationsContent":{"citations":[` + c + `]}}]}}}`
			},
			func(c string) string {
				return eventstream.New("contentBlockDelta", `{"contentBlockIndex":0,"delta":{"citation":`+c+`}}`).Raw
			},
		},
	} {
		request := func(plain, documents, results string) string {
			blocks := []string{fmt.Sprintf(d.plain, plain)}
			for _, name := range documents {
				blocks = append(blocks, fmt.Sprintf(d.document, string(name)))
			}
			for _, name := range results {
				blocks = append(blocks, fmt.Sprintf(d.result, string(name)))
			}
			return `{"messages":[{"content":` + rawjson.NewArray(blocks) + `}]}`
		}
		c := cleaner(api)
		c.NewFilter, c.Request.Root, c.Sent = nil, rawjson.Of(request("long", "abcbd", "xyz")), []byte(request("clipped", "abd", "z"))
		// The last document is one that the reply itself fetched.
		for key, want := range map[string][]int{d.documentKey: {0, 1, 4, 5, 6}, d.resultKey: {2}} {
			for sent, own := range want {
				assert.Equal(t, d.whole(d.citation(key, own)), c.Clean(d.whole(d.citation(key, sent))), api)
				assert.Equal(t, d.stream(d.citation(key, own)), rounds(t, c, d.stream(d.citation(key, sent))), api)
			}
		}
	}
}
