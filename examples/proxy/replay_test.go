package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/strict"
)

var full = flag.Bool("full", false, "replay every transcript, not a sample")

func TestReplayedTranscriptsGiveNoInvalidOrFailedRequest(t *testing.T) {
	for _, set := range []struct {
		name           string
		budget, sample int
	}{{"coding", 16_000, 4}, {"coding", 32_000, 4}, {"support", 3000, 30}, {"chat", 4000, 1}} {
		t.Run(fmt.Sprint(set.name, "-", set.budget), func(t *testing.T) {
			if testing.Short() && set.name != "support" {
				t.Skip("skipped: long transcripts")
			}
			transcripts := corpus.Transcripts(t, set.name)
			var total tally
			for i, transcript := range transcripts {
				if *full || (i+set.budget/16_000)%(len(transcripts)/set.sample) == 0 {
					t.Run(transcript.ID, func(t *testing.T) { replay(t, transcript, set.budget, &total) })
				}
			}
			t.Logf("%+v", total)
			assert.Positive(t, total.Edits)
		})
	}
}

type tally struct{ Transcripts, Requests, Summaries, Edits int }

// replay sends the history as it stood before each of the recorded replies.
func replay(t *testing.T, transcript corpus.Transcript, budget int, total *tally) {
	var fields map[string]json.RawMessage
	var messages []json.RawMessage
	require.NoError(t, json.Unmarshal(transcript.Request, &fields))
	require.NoError(t, json.Unmarshal(fields["messages"], &messages))
	delete(fields, "messages")
	body, err := json.Marshal(fields)
	require.NoError(t, err)
	body = append(body[:len(body)-1], `,"messages":[`...)

	provider := &strict.Provider{ForgetBodies: true, Reply: func(req strict.Request) strict.Reply {
		if req.Summary {
			total.Summaries++
		}
		return strict.Reply{Text: "A scripted reply, which also serves as a summary."}
	}}
	opts, err := parseOptions([]string{"-upstream", "http://provider.invalid"}, io.Discard)
	require.NoError(t, err)
	manager, err := transport.New(transport.Config{Base: provider, Budget: budget, Configure: opts.configure, OnEvent: func(e contextmgr.Event) {
		switch e.Kind {
		case transport.EventPassedThrough, transport.EventRetried, contextmgr.EventSummaryFailed:
			t.Errorf("%+v", e)
		case contextmgr.EventMasked, contextmgr.EventSummarized, contextmgr.EventClipped, contextmgr.EventFIFOFallback:
			total.Edits++
		}
	}})
	require.NoError(t, err)
	proxy := newHandler(opts.upstream, manager, log.New(io.Discard, "", 0))
	path := map[string]string{strict.Anthropic: "/v1/messages", strict.OpenAIChat: "/v1/chat/completions"}[transcript.API]

	roles := make([]struct{ Role string }, len(messages))
	for i := range messages {
		require.NoError(t, json.Unmarshal(messages[i], &roles[i]))
	}
	for i, message := range messages {
		body = append(body, message...)
		if last := i == len(messages)-1; roles[i].Role != "assistant" && roles[i].Role != "system" && (last || roles[i+1].Role == "assistant") {
			answer := post(proxy, path, bytes.NewReader(slices.Concat(body, []byte("]}"))))
			require.Equal(t, http.StatusOK, answer.Code, "up to message %d: %s", i, answer.Body)
			total.Requests++
		}
		body = append(body, ',')
	}
	total.Transcripts++
	assert.Empty(t, provider.Violations())
	keys, err := manager.Channels().Keys(t.Context())
	require.NoError(t, err)
	assert.Len(t, keys, 1)
}
