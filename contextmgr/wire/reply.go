package wire

import (
	"fmt"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
)

// Reply is what a model answered.
type Reply struct {
	// Message is the first candidate, for [contextmgr.Conversation.AddReply]. It
	// reads as it will when it comes back in a request's history.
	Message contextmgr.Message

	// InputTokens is the size of the prompt, cached tokens included, for
	// [contextmgr.Conversation.Calibrate]. It is zero if the provider did not
	// say, or if it ran tools of its own and so counted more than the prompt.
	InputTokens int

	// OutputTokens includes reasoning.
	OutputTokens int

	// Cut says that the reply stopped at a limit, and Refused that the model or
	// a content filter declined.
	Cut, Refused bool
}

// ParseReply reads the body of a successful reply that was not streamed.
//
// For Chat, the body may also be an SDK's completion, or what it accumulated from
// a stream, marshalled again. The empty fields that this adds are left out.
func ParseReply(api API, body []byte) (Reply, error) {
	p, err := apis.Named(string(api))
	if err != nil {
		return Reply{}, fmt.Errorf("wire: %w", err)
	}
	text := string(body)
	if trimmer, ok := p.(interface{ TrimUnset(reply string) string }); ok {
		text = trimmer.TrimUnset(text)
	}
	reply, err := provider.ParseReply(p, text)
	if err != nil {
		return Reply{}, fmt.Errorf("wire: %s reply: %w", api, err)
	}
	return Reply{reply.Message, reply.InputTokens, reply.OutputTokens, reply.Cut, reply.Refused}, nil
}
