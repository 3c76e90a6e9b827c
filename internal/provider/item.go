package provider

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Item is one element of the history being written.
type Item struct {
	Draft
	Message *contextmgr.Message
	Origin  int

	// Results says that it holds tool results, and Leads that it must be first.
	Results, Leads bool
}

func (t Item) Role() contextmgr.Role { return t.Message.Role }

// Follows reports whether t came straight after before in the caller's history.
func (t Item) Follows(before Item) bool {
	switch {
	case before.Message == t.Message:
		return true
	case before.Origin != Nowhere && t.Origin == before.Origin+1:
		return true
	case before.Origin != Nowhere && t.Origin == before.Origin+2:
		return false // An empty reply is left out without taking an ID.
	}
	return before.Message.ID != 0 && t.Message.ID == before.Message.ID+1
}

// IsNote reports whether the Conversation wrote the item, as it does a summary.
func (t Item) IsNote() bool { return t.Message.ID == 0 && t.Message.Native == "" }

func MoveBack(items []Item, from, to int) {
	moved := items[from]
	copy(items[to+1:], items[to:from])
	items[to] = moved
}

// Draft is JSON that is yet to be written: raw, or else item with its patch.
// Most drafts go straight into the body, and are copied only once.
type Draft struct {
	Raw   string
	Value rawjson.Value
	Patch rawjson.Patch
}

func appendDrafts(drafts []Draft, raws []string) []Draft {
	for _, raw := range raws {
		drafts = append(drafts, Draft{Raw: raw})
	}
	return drafts
}

func (d *Draft) Text() string { return d.Raw + d.Patch.Apply(d.Value) }

func (d *Draft) appendTo(dst []byte) []byte { return d.Patch.AppendTo(append(dst, d.Raw...), d.Value) }

func (d *Draft) Parse() rawjson.Value {
	if d.Raw == "" && d.Patch.Empty() {
		return d.Value
	}
	v, _ := rawjson.Parse(d.Text()) // It was written here, from valid JSON.
	return v
}
