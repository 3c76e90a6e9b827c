package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Reply is what a model answered. Package wire documents its fields.
type Reply struct {
	Message                   contextmgr.Message
	InputTokens, OutputTokens int
	Cut, Refused              bool
}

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
	return reply, nil
}

// EndedNormally reports whether the model ended a reply of its own accord, with
// no call. Some servers give no reason; any that is unknown counts as a failure.
func EndedNormally(p Provider, body string) bool {
	normal := []string{"", "stop", "end_turn", "stop_sequence", "completed", "complete", "eos", "eos_token", "end", "normal"}
	return slices.Contains(normal, strings.ToLower(p.StopReason(rawjson.Of(body))))
}

// CacheUse returns how many of a reply's input tokens were read from the prompt
// cache, and how many written to it.
func CacheUse(p Provider, body string, inputTokens int) (read, written int) {
	read, written = p.CacheUse(rawjson.Of(body))
	read = max(0, min(read, inputTokens))
	return read, max(0, min(written, inputTokens-read))
}

// Unauthorised reports whether an answer refuses the credentials. Google's
// servers say so with a 400.
func Unauthorised(status int, body string) bool {
	if status != http.StatusBadRequest {
		return status == http.StatusUnauthorized || status == http.StatusForbidden
	}
	root := rawjson.Of(body)
	for _, detail := range cmp.Or(root.Index(0), root).Get("error", "details").Elements() {
		if strings.HasPrefix(detail.Get("reason").Str(), "API_KEY_") {
			return true
		}
	}
	return strings.HasPrefix(ErrorMessage(body), "API key ")
}
