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
	return Reply(reply), nil
}

// Overflow is a provider's report that a request was too long for the model.
// Its numbers are in the provider's tokens, and zero where it did not say.
type Overflow struct {
	// InputTokens is the size of the prompt, fit for
	// [contextmgr.Conversation.Calibrate].
	InputTokens int

	// Limit is the most that the model takes.
	Limit int

	// Shared says that the request's output limit counts against Limit too.
	Shared bool
}

// ParseOverflow reports whether an error says that the request was too long for
// the model. A rate limit is not an overflow, nor is a limit on bytes. For an
// error that arrives within a stream, pass status 200 and the event's data.
func ParseOverflow(status int, body []byte) (Overflow, bool) {
	overflow, ok := provider.ParseOverflow(status, string(body))
	return Overflow(overflow), ok
}
