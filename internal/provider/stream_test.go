package provider_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/prune"
)

const block = "<prune_suggestions>\n<suggestion id=\"msg:002\" confidence=\"0.9\" reason=\"used\" />\n</prune_suggestions>"

// scripted returns the bytes with which the fake provider gives a reply.
func scripted(tb testing.TB, api string, stream bool, chunkRunes int, reply strict.Reply) string {
	fake := &strict.Provider{ChunkRunes: chunkRunes, Reply: func(strict.Request) strict.Reply { return reply }}
	agent := agenttest.Agent{Client: &http.Client{Transport: fake}, API: api, Stream: stream}
	got, err := agent.Say(tb.Context(), "Hello.")
	require.NoError(tb, err)
	return got.Raw
}

func cleaner(api string) provider.Cleaner {
	p, _ := apis.Named(api)
	return provider.Cleaner{Request: &provider.Request{Provider: p}, NewFilter: func() provider.Filter { return new(prune.Filter) }}
}

func clean(api string, source io.Reader) (out string, endings []provider.Ending, err error) {
	body, err := io.ReadAll(provider.NewStream(io.NopCloser(source), cleaner(api), func(e provider.Ending) (*provider.Sequel, error) {
		endings = append(endings, e)
		return nil, nil
	}))
	return string(body), endings, err
}

func TestMarkupNeverReachesTheClient(t *testing.T) {
	call := []strict.Call{{Name: "look", Arguments: `{"for":"<prune_suggestions>"}`}}
	cases := map[string]struct {
		reply strict.Reply
		want  string
	}{
		"block at the end":   {strict.Reply{Text: "Done, 界🙂.\n\n" + block}, "Done, 界🙂."},
		"echoed tag":         {strict.Reply{Text: "[msg:007][tokens:114][tally:2310]\nDone."}, "Done."},
		"cut in the block":   {strict.Reply{Text: "Done.\n" + block[:40], Cut: true}, "Done."},
		"held text":          {strict.Reply{Text: "a < b \n"}, "a < b \n"},
		"held before a call": {strict.Reply{Text: "See [", Calls: call}, "See ["},
		"block and a call":   {strict.Reply{Thinking: "Hm.", Text: "\n" + block, Calls: call}, ""},
		"only a block":       {strict.Reply{Text: block}, ""},
	}
	agenttest.EachWay(t, func(t *testing.T, api string, stream bool) {
		for name, c := range cases {
			for _, chunkRunes := range []int{1, 2, 7, 1000} {
				raw := scripted(t, api, stream, chunkRunes, c.reply)
				out, whole := string([]byte(cleaner(api).Clean(raw))), []byte(raw)
				if stream {
					var endings []provider.Ending
					var err error
					out, endings, err = clean(api, strings.NewReader(raw))
					require.NoError(t, err)
					require.Len(t, endings, 1, name)
					assert.Equal(t, name != "only a block", endings[0].Answered, name)
					whole = []byte(endings[0].Reply)
				}
				got, err := agenttest.Read(api, stream, out)
				require.NoError(t, err, "%s:\n%s", name, out)
				assert.Equal(t, c.want, got.Text, name)
				assert.Len(t, got.Calls, len(c.reply.Calls), name)
				assert.NotContains(t, out, "msg:00", name)

				kept, err := wire.ParseReply(wire.API(api), whole)
				require.NoError(t, err)
				assert.Equal(t, c.reply.Text, kept.Message.Text(), "%s: the conversation gets the markup", name)
				assert.Positive(t, kept.InputTokens)
				assert.Equal(t, c.reply.Cut, kept.Cut)
			}
		}
	})
}

func TestMarkupInAChatStreamsBlocksIsTakenOut(t *testing.T) {
	stream := func(contents ...string) (events string) {
		for _, content := range contents {
			events += `data: {"choices":[{"delta":{"content":` + content + "}}]}\n\n"
		}
		return events + "data: [DONE]\n\n"
	}
	const thought = `[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},`
	out, endings, err := clean(strict.OpenAIChat, strings.NewReader(
		stream(thought+`{"type":"text","text":"[msg:007]"}]`, `"[tokens:1][tally:2]\nDone."`)))
	require.NoError(t, err)
	assert.Equal(t, stream(thought+`{"type":"text","text":""}]`, `"Done."`), out)
	kept, err := wire.ParseReply(wire.OpenAIChat, []byte(endings[0].Reply))
	require.NoError(t, err)
	assert.Equal(t, "[msg:007][tokens:1][tally:2]\nDone.", kept.Message.Text())
}

// choppy returns its text in pieces of random size.
type choppy struct {
	io.Reader
	random *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:1+c.random.IntN(min(len(p), 90))])
}

func TestRecordedStreamsArriveTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, row := range corpus.Rows[struct{ ID, API, Body string }](t, "corpus/streams.jsonl.gz") {
		t.Run(row.ID, func(t *testing.T) {
			want, err := agenttest.Read(row.API, true, row.Body)
			require.NoError(t, err)
			for range 10 {
				var ending provider.Ending
				own := cleaner(row.API)
				own.Request.Root = rawjson.Of(`{"instructions":` + echoedInstructions(row.Body) + `}`)
				out, err := io.ReadAll(provider.NewStream(io.NopCloser(choppy{strings.NewReader(row.Body), random}), own,
					func(e provider.Ending) (*provider.Sequel, error) { ending = e; return nil, nil }))
				require.NoError(t, err)
				got, err := agenttest.Read(row.API, true, string(out))
				require.NoError(t, err)
				require.Equal(t, want.Items, got.Items)
				if want.Text == "" {
					require.Equal(t, row.Body, string(out))
				}

				reply, err := wire.ParseReply(wire.API(row.API), []byte(ending.Reply))
				require.NoError(t, err)
				assert.Equal(t, strings.Contains(row.Body, "_tokens") || strings.Contains(row.Body, "promptTokenCount"), reply.InputTokens > 0)
				echo := agenttest.Agent{API: row.API, History: want.Items}
				request, err := wire.ParseRequest(wire.API(row.API), echo.Body())
				require.NoError(t, err)
				require.Equal(t, said(request.Messages[1]), said(reply.Message))
			}
		})
	}
}

func said(m contextmgr.Message) (parts []string) {
	for _, p := range m.Parts {
		if p.Kind != contextmgr.PartReasoning {
			parts = append(parts, string(p.Kind), p.CallID, p.Name, p.Text)
		}
	}
	return parts
}

func echoedInstructions(stream string) string {
	_, rest, _ := strings.Cut(stream, `"instructions":`)
	value, _, _ := strings.Cut(rest, `,"max_`)
	return value
}

// isBinary says whether an API's stream is of frames with checksums, and not of lines.
func isBinary(api string) bool { return api == strict.BedrockConverse }

func TestStreamWithNoMarkupKeepsItsBytes(t *testing.T) {
	for _, api := range agenttest.APIs {
		raw := scripted(t, api, true, 3, strict.Reply{Thinking: "Hm.", Text: "Nothing-to-hide.", Calls: []strict.Call{{Name: "look"}}})
		spellings := []string{raw}
		if !isBinary(api) {
			raw = ": comment\n\n" + strings.ReplaceAll(raw, "\r\n", "\n")
			spellings = []string{raw, strings.ReplaceAll(raw, "\n", "\r\n"), "\ufeff" + raw, strings.TrimRight(raw, "\n")}
		}
		for _, raw := range spellings {
			out, endings, err := clean(api, iotest.OneByteReader(strings.NewReader(raw)))
			require.NoError(t, err)
			assert.Equal(t, raw, out, api)
			assert.Len(t, endings, 1, api)
		}
	}
}

func TestLongEvent(t *testing.T) {
	long := strings.Repeat("x", 300_000)
	for _, api := range agenttest.APIs {
		out, _, err := clean(api, strings.NewReader(scripted(t, api, true, 1<<20, strict.Reply{Text: long + "\n" + block})))
		require.NoError(t, err)
		got, err := agenttest.Read(api, true, out)
		require.NoError(t, err)
		assert.Equal(t, long, got.Text)
	}
}

func TestTextArrivesBeforeTheNextEventIsRead(t *testing.T) {
	for _, api := range agenttest.APIs {
		raw := withoutPings(scripted(t, api, true, 5, strict.Reply{Text: "FIRSTsecond"}))
		end := strings.Index(raw, "FIRST")
		if isBinary(api) {
			at := end
			for end = 0; end < at; { // A frame starts with its length.
				end += int(binary.BigEndian.Uint32([]byte(raw[end:])))
			}
		} else {
			end += strings.Index(raw[end:], "\n")
			end += len(raw[end:]) - len(strings.TrimLeft(raw[end:], "\r\n"))
		}
		source := io.MultiReader(strings.NewReader(raw[:end]), readerFunc(func([]byte) (int, error) {
			t.Errorf("%s: read on while text was held", api)
			return 0, io.EOF
		}))
		out := make([]byte, len(raw))
		n, err := provider.NewStream(io.NopCloser(source), cleaner(api), nil).Read(out)
		require.NoError(t, err)
		assert.Equal(t, raw[:end], string(out[:n]))
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestBrokenStreamShowsNoMarkupAndIsNotRecorded(t *testing.T) {
	broken := errors.New("connection reset")
	for _, api := range agenttest.APIs {
		raw := scripted(t, api, true, 30, strict.Reply{Text: "Done.\n" + block + strings.Repeat(" ", 60)})
		for end := range strings.Index(raw, "used") {
			out, endings, err := clean(api, io.MultiReader(strings.NewReader(raw[:end]), iotest.ErrReader(broken)))
			require.ErrorIs(t, err, broken)
			require.Empty(t, endings)
			require.NotContains(t, out, "suggest")
		}
	}
}

func TestClientSeesNoEndIfItCannotBeSaved(t *testing.T) {
	full := errors.New("disk full")
	for _, api := range agenttest.APIs {
		raw := scripted(t, api, true, 3, strict.Reply{Text: "Hello there."})
		out, err := io.ReadAll(provider.NewStream(io.NopCloser(strings.NewReader(raw)), cleaner(api),
			func(provider.Ending) (*provider.Sequel, error) { return nil, full }))
		require.ErrorIs(t, err, full)
		_, err = agenttest.Read(api, true, string(out))
		assert.ErrorContains(t, err, "unfinished", api)
	}
}

// withoutPings leaves the events whose order is kept.
func withoutPings(stream string) string {
	return strings.ReplaceAll(stream, "event: ping\n"+events(`{"type":"ping"}`), "")
}

func TestSequelReadsAsOneReply(t *testing.T) {
	for _, api := range agenttest.APIs {
		for _, thinking := range []string{"", "Time to tidy."} {
			first := scripted(t, api, true, 4, strict.Reply{Thinking: thinking, Text: block})
			second := strings.ReplaceAll(scripted(t, api, true, 4, strict.Reply{Thinking: thinking, Text: "Here."}), "chatcmpl", "other")
			asked := false
			out, err := io.ReadAll(provider.NewStream(io.NopCloser(strings.NewReader(first)), cleaner(api),
				func(e provider.Ending) (*provider.Sequel, error) {
					if require.Equal(t, asked, e.Answered); asked {
						return nil, nil
					}
					asked = true
					return &provider.Sequel{Body: io.NopCloser(strings.NewReader(second)), Cleaner: cleaner(api)}, nil
				}))
			require.NoError(t, err)
			got, err := agenttest.Read(api, true, string(out))
			require.NoError(t, err, string(out))
			assert.Equal(t, "Here.", got.Text)
			if thinking == "" {
				assert.Equal(t, withoutPings(second), withoutPings(string(out)), "nothing of the first reply is left")
			}
		}
	}
}

func TestRefusalEndsAStream(t *testing.T) {
	for _, api := range agenttest.APIs {
		raw := scripted(t, api, true, 4, strict.Reply{Text: block})
		out, err := io.ReadAll(provider.NewStream(io.NopCloser(strings.NewReader(raw)), cleaner(api),
			func(provider.Ending) (*provider.Sequel, error) {
				return nil, &provider.Refusal{Status: http.StatusTooManyRequests, Message: "Slow\n\"down\"."}
			}))
		require.NoError(t, err)
		_, err = agenttest.Read(api, true, string(out))
		assert.ErrorContains(t, err, `Slow\n\"down\".`)
	}
}

func FuzzStream(f *testing.F) {
	for i, api := range agenttest.APIs {
		f.Add(uint8(i), scripted(f, api, true, 60, strict.Reply{Thinking: "Hm.", Text: "Hi.\n" + block, Calls: []strict.Call{{Name: "f"}}}))
		f.Add(uint8(i), scripted(f, api, false, 0, strict.Reply{Text: "Hi.\n" + block}))
	}
	f.Fuzz(func(t *testing.T, which uint8, raw string) {
		api := agenttest.APIs[int(which)%len(agenttest.APIs)]
		out, endings, err := clean(api, strings.NewReader(raw))
		require.True(t, err == nil || isBinary(api) || errors.Is(err, io.ErrUnexpectedEOF) && !strings.HasSuffix(raw, "\n"), "only a checksum or half a line can fail: %v", err)
		require.LessOrEqual(t, len(endings), 1)
		for _, ending := range endings {
			require.True(t, ending.Failure != "" || json.Valid([]byte(ending.Reply)), "%s", ending.Reply)
		}
		inBytes, _, _ := clean(api, iotest.OneByteReader(strings.NewReader(raw)))
		require.Equal(t, out, inBytes)
		require.Equal(t, json.Valid([]byte(raw)), json.Valid([]byte(cleaner(api).Clean(raw))))
	})
}

func TestAConnectionLostInALaterRoundIsAnError(t *testing.T) {
	for _, api := range agenttest.APIs {
		first := scripted(t, api, true, 40, strict.Reply{Thinking: "Hm.", Text: block})
		second := scripted(t, api, true, 4, strict.Reply{Text: "Here is the LAST word."})
		for end := -1; end < strings.Index(second, "LAST"); end++ {
			out, err := io.ReadAll(provider.NewStream(io.NopCloser(strings.NewReader(first)), cleaner(api),
				func(provider.Ending) (*provider.Sequel, error) {
					if end < 0 {
						return nil, io.EOF // as net/http reports a connection closed unanswered
					}
					return &provider.Sequel{Body: io.NopCloser(strings.NewReader(second[:end])), Cleaner: cleaner(api)}, nil
				}))
			require.ErrorIs(t, err, io.ErrUnexpectedEOF, "%s, after %d bytes", api, end)
			_, err = agenttest.Read(api, true, string(out))
			require.ErrorContains(t, err, "connection was lost", "%s, after %d bytes:\n%s", api, end, out)
		}
	}
}
