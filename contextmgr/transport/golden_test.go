package transport_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/golden"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// TestGoldenRequests pins the bytes that the provider gets. A script's verbs are:
//
//	budget N        start a Transport
//	agent JSON      set these fields of the agenttest.Agent
//	user TEXT       add a message
//	think, say      the reasoning and the text of the scripted model's next reply
//	call TOOL JSON  send the history; the reply ends with this call
//	reply TEXT      send the history; the reply ends the turn
//	result TEXT     answer the last call
//	summary TEXT    what the scripted model says when asked for a summary
//
// The output has a line for each request, and then the last one in full.
func TestGoldenRequests(t *testing.T) {
	golden.Run(t, "testdata/views", func(t *testing.T, script []golden.Command) string {
		p := &loopPlayer{t: t}
		p.provider.Reply, p.provider.BindThinking = p.answer, true
		for _, command := range script {
			p.do(command.Verb, command.Text)
		}
		requests := p.provider.Requests()
		require.Empty(t, p.provider.Violations())
		require.NotEmpty(t, requests)
		var last bytes.Buffer
		require.NoError(t, json.Indent(&last, requests[len(requests)-1].Body, "", "  "))
		return fmt.Sprintf("%s\nThe last request:\n%s\n", &p.out, &last)
	})
}

type loopPlayer struct {
	t        *testing.T
	provider strict.Provider
	agent    agenttest.Agent
	out      strings.Builder

	next     strict.Reply
	summary  string
	lastCall strict.Call
	edits    []string // since the last request for a reply
}

func (p *loopPlayer) do(verb, text string) {
	switch verb {
	case "budget":
		winnow, err := transport.New(transport.Config{Base: &p.provider, Budget: golden.Number(p.t, text), OnEvent: p.note})
		require.NoError(p.t, err)
		p.agent.Client = winnow.Client()
	case "agent":
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		require.NoError(p.t, decoder.Decode(&p.agent))
	case "user":
		p.agent.AddUser(text)
	case "think":
		p.next.Thinking = text
	case "say":
		p.next.Text = text
	case "call":
		name, arguments, _ := strings.Cut(text, " ")
		p.next.Calls = []strict.Call{{Name: name, Arguments: arguments}}
		calls := p.send().Calls
		require.Len(p.t, calls, 1)
		p.lastCall = calls[0]
	case "reply":
		p.next.Text = text
		require.Equal(p.t, text, p.send().Text)
	case "result":
		p.agent.AddResult(p.lastCall, text)
	case "summary":
		p.summary = text
	default:
		p.t.Fatalf("unknown verb %q", verb)
	}
}

func (p *loopPlayer) send() agenttest.Reply {
	reply, err := p.agent.Step(p.t.Context())
	require.NoError(p.t, err)
	require.NotContains(p.t, reply.Text, "prune_suggestions")
	p.next = strict.Reply{}
	return reply
}

func (p *loopPlayer) note(e contextmgr.Event) {
	switch e.Kind {
	case contextmgr.EventMessageAdded, contextmgr.EventToolCall, contextmgr.EventPruneSuggestion:
	default:
		p.edits = append(p.edits, fmt.Sprintf(", %s %d", e.Kind, len(e.Messages)))
	}
}

func (p *loopPlayer) answer(req strict.Request) strict.Reply {
	fmt.Fprintf(&p.out, "%2d  %.4x  %5d bytes", req.Number, sha256.Sum256(req.Body), len(req.Body))
	if req.Summary {
		fmt.Fprintln(&p.out, " to the summariser")
		return strict.Reply{Text: p.summary}
	}
	fmt.Fprintf(&p.out, " for the agent's %d%s\n", len(p.agent.Body()), strings.Join(p.edits, ""))
	p.edits = nil
	return p.next
}
