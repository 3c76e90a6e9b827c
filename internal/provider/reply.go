package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Reply is what a model answered. Package wire documents most of its fields.
type Reply struct {
	Message                   contextmgr.Message
	InputTokens, OutputTokens int
	CacheRead, CacheWrite     int    // of the input tokens
	Stop                      string // the reason, in the API's own words
	Cut, Refused              bool
}

// The reasons for stopping, in lower case. They serve every API, since gateways pass on
// those of whichever provider stands behind them. Some servers give none.
var (
	normalStops  = []string{"", "stop", "end_turn", "stop_sequence", "completed", "complete", "eos", "eos_token", "end", "normal"}
	cutStops     = []string{"length", "max_tokens", "server_timeout", "model_context_window_exceeded", "continuation"}
	refusedStops = []string{
		"refusal", "content_filter", "content_filtered", "guardrail_intervened", "safety", "recitation", "blocklist", "prohibited_content", "spii",
	}
)

func (r Reply) stoppedBy(reasons []string) bool {
	return slices.Contains(reasons, strings.ToLower(r.Stop))
}

// EndedNormally reports whether the model ended the reply of its own accord, with no call.
// A reason that is unknown counts as a failure.
func (r Reply) EndedNormally() bool { return r.stoppedBy(normalStops) }

// ParseReply reads the body of a successful reply that was not streamed.
func ParseReply(p Provider, body string) (Reply, error) {
	root, err := rawjson.Parse(body)
	if err != nil {
		return Reply{}, err
	}
	if failure := root.Get("error"); failure.Present() {
		return Reply{}, fmt.Errorf("it is an error: %s", cmp.Or(failure.Get("message").Str(), failure.Raw()))
	}
	reply, history := p.ReadReply(root)
	if history == "" {
		return Reply{}, errors.New("found no message in it")
	}
	request, err := ParseRequest(p, rawjson.NewObject(p.Traits().HistoryKey, history))
	if err != nil {
		return Reply{}, err
	}
	reply.Message.Role = contextmgr.RoleAssistant
	for _, m := range request.Messages {
		if m.Role == contextmgr.RoleAssistant {
			reply.Message = m
		}
	}
	reply.InputTokens, reply.OutputTokens = max(0, reply.InputTokens), max(0, reply.OutputTokens)
	reply.CacheRead = max(0, min(reply.CacheRead, reply.InputTokens))
	reply.CacheWrite = max(0, min(reply.CacheWrite, reply.InputTokens-reply.CacheRead))
	reply.Cut, reply.Refused = reply.Cut || reply.stoppedBy(cutStops), reply.Refused || reply.stoppedBy(refusedStops)
	return reply, nil
}

func patched(body string, change func(*rawjson.Patch, rawjson.Value)) string {
	root := rawjson.Of(body)
	var patch rawjson.Patch
	if change(&patch, root); patch.Empty() {
		return body
	}
	return patch.Apply(root)
}
