package render

import (
	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// View is what to send to the model. Package contextmgr documents its first fields.
type View struct {
	Messages []message.Message
	Tokens   int
	Edits    []history.Edit
	LastEdit message.ID
	Stamp

	// Whole is the size of the history itself, before calibration.
	Whole int

	// Untouched says that the view is the history as it came, and OffersTool that it
	// leaves room for the transport's own tool.
	Untouched, OffersTool bool

	// MessageRevision is the log's, when it was found to hold just the view's history.
	MessageRevision int64
}

// Stamp is what a Conversation needs when a view comes back to it.
type Stamp struct {
	// Counted is the size before calibration, by the tokenizer with that Fingerprint.
	Counted     int
	Fingerprint content.Digest

	// Newest is the content of the last message, by which a reply finds its place.
	Newest content.Digest
}

// NewestID is zero if the view holds only instructions and notes.
func (v View) NewestID() (newest message.ID) {
	for _, m := range v.Messages {
		if !content.Instructs(m) {
			newest = max(newest, m.ID)
		}
	}
	return newest
}

// Turn returns the turn that sending a view is.
func (r *Renderer) Turn(sent Rendering) history.Turn {
	predict := r.Calibration.Predict
	return history.Turn{After: r.Tail(), Counted: sent.Total, Sent: predict(sent.Total), Unmanaged: predict(r.WholeSize())}
}

// Peek returns the view as it stands, and the tokens of each message as the provider is
// expected to count them.
func (r *Renderer) Peek() (view View, sizes []int) {
	current := r.Current()
	for _, tokens := range current.tokens {
		sizes = append(sizes, r.Scale.Size(tokens))
	}
	return r.Export(current), sizes
}
