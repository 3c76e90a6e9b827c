package inspect

import (
	"errors"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
)

type edit struct {
	Number int           `json:"number"`
	Kind   string        `json:"kind"`
	After  contextmgr.ID `json:"after"`
	Count  int           `json:"count"`
	Saved  int           `json:"saved"`
	Undone bool          `json:"undone"`
}

func newEdit(e contextmgr.Edit) edit {
	return edit{Number: e.Number, Kind: string(e.Kind), After: e.After, Count: len(e.Messages), Saved: e.Saved, Undone: e.Undone}
}

type explainedEdit struct {
	edit
	IDs     []contextmgr.ID `json:"ids"`
	Reason  string          `json:"reason"`
	Text    string          `json:"text"`
	Omitted int             `json:"omitted,omitempty"`
}

func readEdits(conv *contextmgr.Conversation, q query) page[explainedEdit] {
	all := conv.Edits()
	return paginate(q, len(all), func(i int) explainedEdit {
		e := all[len(all)-1-i]
		e.Text = withoutFiller(e.Text)
		text := clip.Head(e.Text, q.maxText)
		return explainedEdit{edit: newEdit(e), IDs: firstIDs(e.Messages), Reason: e.Reason, Text: text, Omitted: len(e.Text) - len(text)}
	})
}

type chosenEdit struct {
	Edit *int `json:"edit"`
}

func undo(conv *contextmgr.Conversation, _ query, chosen chosenEdit) error {
	if chosen.Edit == nil {
		return refuse(http.StatusBadRequest, "edit must be the number of an edit")
	}
	err := conv.Undo(*chosen.Edit)
	if errors.Is(err, contextmgr.ErrNotFound) {
		return refuse(http.StatusNotFound, "there is no edit %d", *chosen.Edit)
	}
	return refusedBy(http.StatusConflict, err)
}
