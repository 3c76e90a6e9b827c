package contextmgr

import (
	"slices"

	"github.com/winnow/winnow/internal/count/calibrate"
)

const (
	// keptTurns bounds the statistics of an endless conversation.
	keptTurns = 1000

	// keptLedgers is how many ledgers a rewind can go back to. Before those, the
	// ledger is written afresh.
	keptLedgers = 3
)

// log is all that a Conversation knows. Apart from status, it changes only by
// having records applied to it, so that replaying them gives the same log.
type log struct {
	head      []*entry // the leading system messages
	entries   []*entry
	edits     []*edit
	ledgers   []ledgerNote
	proposals []proposal
	turns     []turn
	ready     *readySummary
	status    status

	// The rest is derived.
	board    board
	unswept  bool     // the board holds hidden entries
	unlisted bool     // the board lacks restored entries
	dropped  []*entry // may be waiting for a summary
	hidden   int      // at least the number of hidden entries
	fullSize int      // of every entry, with no edit
	bytes    int      // of text held
	indexes  indexes
}

// status is the small state that is saved whole with each write.
type status struct {
	LastID     ID  `json:"last_id"`
	LastNumber int `json:"last_number,omitempty"`
	LastEdit   ID  `json:"last_edit,omitempty"`

	// PrefixChanged says that the next view will not start like the last, so
	// that LastEdit must also cover the messages added until then.
	PrefixChanged bool `json:"prefix_changed,omitempty"`

	// Reply is the latest reply while it has been in no view.
	Reply ID `json:"reply,omitempty"`

	// BareReply identifies the latest reply that was nothing but suggestions.
	BareReply digest `json:"bare_reply,omitempty"`

	// Redo says that a rewind has just removed edits.
	Redo bool `json:"redo,omitempty"`

	// Probe identifies the tokenizer that Calibration was learnt for.
	Probe       digest          `json:"probe,omitempty"`
	Calibration calibrate.Model `json:"calibration,omitzero"`

	ToolTokens int  `json:"tool_tokens,omitempty"`
	Limit      int  `json:"limit,omitempty"`
	Plain      bool `json:"plain,omitempty"`

	// StatedLimit, if set, is an earlier Limit that is still near enough for the
	// instructions to state.
	StatedLimit int `json:"stated_limit,omitempty"`

	// Untagged says that the last view had no room for instructions and tags.
	Untagged bool `json:"untagged,omitempty"`

	// After Failures summaries in a row have failed, none is asked for before
	// the message RetryAt.
	Failures int `json:"failures,omitempty"`
	RetryAt  ID  `json:"retry_at,omitempty"`

	TokensSaved int     `json:"tokens_saved,omitempty"`
	MoneySaved  float64 `json:"money_saved,omitempty"`

	Settings *storedSettings   `json:"settings,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
}

// turn is one fitted request.
type turn struct {
	After     ID  `json:"after"`
	Sent      int `json:"sent"`
	Unmanaged int `json:"unmanaged"`

	// Counted is Sent before calibration.
	Counted int `json:"counted"`
}

// tail returns the newest message after the system prompt, or zero.
func (l *log) tail() ID {
	if len(l.entries) == 0 {
		return 0
	}
	return l.entries[len(l.entries)-1].msg.ID
}

// prefixChanged notes a change to the start of the view that is made outside Fit.
func (l *log) prefixChanged() {
	if len(l.turns) > 0 {
		l.status.LastEdit, l.status.PrefixChanged = l.tail(), true
	}
}

// fresh reports whether there are messages that no view has held yet.
func (l *log) fresh() bool { return len(l.turns) == 0 || l.lastTurn().After != l.tail() }

func (l *log) lastTurn() turn {
	if len(l.turns) == 0 {
		return turn{}
	}
	return l.turns[len(l.turns)-1]
}

// lookup finds a message of the system prompt too.
func (l *log) lookup(id ID) *entry {
	if i := slices.IndexFunc(l.head, func(e *entry) bool { return e.msg.ID == id }); i >= 0 {
		return l.head[i]
	}
	return find(l.entries, id)
}

// currentBoard brings the board up to date. Leaving that until it is needed
// keeps loading linear.
func (l *log) currentBoard() *board {
	if l.unlisted {
		l.board.visible = slices.Clone(l.entries)
	}
	if l.unlisted || l.unswept {
		l.board.sweep()
	}
	l.unlisted, l.unswept = false, false
	return &l.board
}

func (l *log) addEntry(e *entry) {
	e.index = len(l.entries)
	l.entries = append(l.entries, e)
	l.board.visible = append(l.board.visible, e)
	l.fullSize += e.size + e.erased().Size
	l.bytes += e.bytes()
}

func (e *entry) bytes() int {
	n := len(e.msg.Native)
	for i := range e.msg.Parts {
		n += len(e.msg.Parts[i].Text)
	}
	return n
}

func (l *log) addEdit(ed *edit) {
	l.edits = append(l.edits, ed)
	if ed.Undoes != 0 {
		l.replayEdits()
		return
	}
	l.applyEdit(ed)
}

func (l *log) applyEdit(ed *edit) {
	l.board.apply(ed, l.entries)
	l.unswept = true
	switch ed.Kind {
	case EditRestore:
		l.unlisted = true
	case EditDrop:
		for _, id := range ed.Messages {
			if e := find(l.entries, id); e != nil {
				l.dropped = append(l.dropped, e)
			}
		}
		fallthrough
	case EditPrune, EditSummary:
		l.hidden += len(ed.Messages)
	}
}

// replayEdits derives everything again, after an edit was undone or removed.
func (l *log) replayEdits() {
	for _, e := range l.entries {
		e.editState = editState{wasHidden: e.wasHidden}
		e.forget()
	}
	cancelled := map[int]bool{}
	for _, ed := range slices.Backward(l.edits) {
		ed.undone = cancelled[ed.Number]
		if !ed.undone && ed.Undoes != 0 {
			cancelled[ed.Undoes] = true
		}
	}
	l.board, l.dropped, l.hidden = board{ledger: l.board.ledger}, nil, 0
	for _, ed := range l.edits {
		if !ed.undone {
			l.applyEdit(ed)
		}
	}
	l.unlisted = true
}

func (l *log) setLedgers(ledgers []ledgerNote) {
	l.ledgers = slices.Clone(ledgers[max(0, len(ledgers)-keptLedgers):])
	l.board.ledger = ledgerNote{}
	if len(ledgers) > 0 {
		l.board.ledger = ledgers[len(ledgers)-1]
	}
}

func (l *log) addTurn(t turn) {
	if len(l.turns) > 0 && l.lastTurn().After == t.After {
		l.turns = l.turns[:len(l.turns)-1]
	}
	l.turns = append(l.turns[max(0, len(l.turns)-keptTurns+1):], t)
}

// unsummarized returns the dropped messages that no summary covers yet.
func (l *log) unsummarized() []*entry {
	l.dropped = slices.DeleteFunc(l.dropped, func(e *entry) bool { return !e.hidden() || e.hiddenBy.Kind != EditDrop })
	slices.SortFunc(l.dropped, func(a, b *entry) int { return a.index - b.index })
	l.dropped = slices.Compact(l.dropped)
	return l.dropped
}
