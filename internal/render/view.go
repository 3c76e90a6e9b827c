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
	Edits    []history.EditReport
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
