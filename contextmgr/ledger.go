package contextmgr

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/ledger"
	"github.com/winnow/winnow/internal/view/recall"
)

// Sizes in tokens. A small ledger is always worth its room, and beyond the
// largest a list stops helping a model.
const smallLedger, largestLedger = 24, 8000

// indexes cover the first entries of the log, and catch up when they are needed.
type indexes struct {
	facts *ledger.Index
	words *recall.Index
}

// keepFirst forgets an index that covers more than n entries.
func (x *indexes) keepFirst(n int) {
	if x.facts != nil && x.facts.Len() > n {
		x.facts = nil
	}
	if x.words != nil && x.words.Len() > n {
		x.words = nil
	}
}

func (c *Conversation) facts() *ledger.Index {
	// That is more than the view and the ledger can hold together.
	capacity := min(max(c.steadyBudget()/3, 600), 40_000)
	if c.indexes.facts == nil || c.indexes.facts.Capacity() != capacity {
		c.indexes.facts = ledger.NewIndex(capacity)
	}
	index := c.indexes.facts
	for _, e := range c.entries[index.Len():] {
		index.Add(ledgerTexts(e.msg))
	}
	return index
}

func ledgerTexts(m Message) []ledger.Text {
	texts := make([]ledger.Text, 0, len(m.Parts))
	for _, p := range m.Parts {
		t := ledger.Text{Body: p.Text, CallID: p.CallID, Tool: p.Name}
		switch {
		case p.Kind == PartToolCall:
			t.Author = ledger.Call
		case p.Kind == PartToolResult || p.Kind == PartOpaque:
			t.Author = ledger.Tool
		case m.Role == RoleAssistant:
			t.Author = ledger.Agent
		default:
			t.Author = ledger.User
		}
		texts = append(texts, t)
	}
	return texts
}

// ledgerAllowance is the most that the ledger may take.
func (d *draft) ledgerAllowance() int {
	if d.c.cfg.NoLedger {
		return 0
	}
	return max(0, min(d.hard/4, d.workspace()/2, largestLedger))
}

// expectedLedger is the room to clear for the ledger on the way down to target.
// It is less than the allowance if there is little to hide or little to list.
func (d *draft) expectedLedger(target int) int {
	allowance := d.ledgerAllowance()
	if allowance == 0 {
		return 0
	}
	const bytesPerLedgerToken = 2
	toHide := max(0, d.hiddenTokens()+d.size-target) * 2 / 3
	toList := d.c.facts().Bytes(allowance*bytesPerLedgerToken) / bytesPerLedgerToken
	return min(allowance, min(toHide, toList)+2*smallLedger)
}

// showsAll reports whether the draft holds every message whole.
func (d *draft) showsAll() bool {
	return len(d.visible) == len(d.c.entries) &&
		!slices.ContainsFunc(d.visible, func(e *entry) bool { return len(e.cuts()) > 0 || e.erased().Count > 0 })
}

// hiddenTokens is the size of the original text that the draft lacks.
func (d *draft) hiddenTokens() int {
	n := d.c.fullSize
	for _, e := range d.visible {
		n -= min(e.size, d.c.counter.entry(e))
	}
	return n
}

// lacksLedger reports whether a rewind went back beyond the ledgers kept.
func (c *Conversation) lacksLedger() bool {
	return c.status.Redo && !c.cfg.NoLedger && len(c.ledgers) == 0 && len(c.edits) > 0
}

// writeLedger adds the ledger, in whatever room is left. From then on the
// draft's size includes it.
func (d *draft) writeLedger() {
	bare := d.size
	allowance := min(d.ledgerAllowance(), d.hard-bare-d.reserve) - d.c.counter.message(User(ledgerHeading+"\n"))
	// However much room there is, it must not give back what hiding saved.
	allowance = min(allowance, d.hiddenTokens()/3+smallLedger)
	if allowance <= 0 || d.showsAll() {
		return
	}
	var shown strings.Builder
	for _, it := range d.c.render(&d.board, false).items {
		for _, p := range it.msg.Parts {
			shown.WriteString(p.Text)
			shown.WriteByte('\n')
		}
	}
	selection := d.c.facts().Select(shown.String(), allowance, d.c.counter.Count)
	anchor := d.anchor(max(d.touched, d.c.board.ledger.Anchor))
	if notes := d.notes(); len(notes) > 0 && d.c.cfg.MaxMessages > 0 {
		// Under a cap, it shares a message with the last summary.
		anchor = notes[len(notes)-1].anchor
	}
	for n := len(selection); n > 0; n -= 1 + n/16 {
		d.ledger = ledgerNote{Text: text(quote(ledger.Format(slices.Clone(selection[:n])))), Anchor: anchor}
		d.measure()
		if d.overCap() {
			break
		}
		if d.size <= d.hard-d.reserve && d.size-bare <= d.ledgerAllowance() {
			return
		}
	}
	d.ledger = ledgerNote{}
	d.measure()
}
