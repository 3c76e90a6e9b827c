package contextmgr

import (
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

// History is a whole conversation, and what else is known of the request that
// will carry it. Only Messages is required.
type History struct {
	// Messages starts with the system prompt, if there is one. Replies may be
	// raw or stripped, and an earlier view may stand for the start.
	Messages []Message

	// Tokenizer, ToolTokens and Prices, if set, take the place of the Config's
	// until the next History.
	Tokenizer  Tokenizer
	ToolTokens int
	Prices     Prices

	// Limit, if set, caps the input tokens further, such as to the model's
	// window less this request's output.
	Limit int

	// Plain leaves out the instructions, tags and recalled text, for a request
	// whose reply must have an exact form.
	Plain bool
}

// View is what to send to the model. The caller owns it.
type View struct {
	Messages []Message

	// Tokens is the expected size of the request, tool definitions included.
	Tokens int

	// Edits are those made to produce this view; usually there are none.
	Edits []Edit

	// LastEdit is the newest message that the log held when the start of the
	// view last changed, by an edit or a new system prompt, or zero. Reasoning up
	// to that message was written with other text before it, which some providers
	// reject.
	LastEdit ID

	stamp render.Stamp
}

// EditKind says what an Edit did.
type EditKind string

// The kinds of Edit. More may be added.
const (
	EditPrune   EditKind = "prune"
	EditMask    EditKind = "mask"
	EditSummary EditKind = "summary"
	EditDrop    EditKind = "drop"
	EditClip    EditKind = "clip"
	EditRecall  EditKind = "recall"
	EditRestore EditKind = "restore"

	// EditRecord hides old tool steps, which the record then stands for.
	EditRecord EditKind = "record"

	// EditNotes changes only what the Conversation itself writes: the record, or
	// whether there is room for the instructions and tags.
	EditNotes EditKind = "notes"
)

// Edit is a change to the view. The originals stay in the log.
type Edit struct {
	// Number is what [Conversation.Undo] takes.
	Number int
	Kind   EditKind

	// Messages are those that it hid, shortened, added to or restored.
	Messages []ID
	Reason   string

	// Saved is how many tokens it took out of the view, less what it put in.
	Saved int

	// Text is the summary, or the recalled text, that it put in.
	Text string

	// After is the newest message in the log when it was made.
	After  ID
	Undone bool
}

// BudgetError says that what may not be hidden is too big. Nothing was changed.
type BudgetError struct {
	// Need is the size of the smallest view allowed, and Limit the most it may
	// be. Unit is "tokens", or "messages" for [Config.MaxMessages].
	Need, Limit int
	Unit        string

	// Largest names what takes the most room, such as "the system prompt".
	Largest string
}

func (e *BudgetError) Error() string { return (*plan.BudgetError)(e).Error() }

// ErrNotFound says that there is no such message, edit, suggestion or channel.
var ErrNotFound = history.ErrNotFound
