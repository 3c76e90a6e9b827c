package history

import "github.com/winnow/winnow/contextmgr/message"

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

// EditReport is an Edit as a caller sees it. Package contextmgr documents it.
type EditReport struct {
	Number   int
	Kind     EditKind
	Messages []message.ID
	Reason   string
	Saved    int
	Text     string
	After    message.ID
	Undone   bool
}
