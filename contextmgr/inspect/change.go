package inspect

import (
	"errors"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
)

type selection struct {
	IDs []contextmgr.ID `json:"ids"`
}

func (s selection) check(conv *contextmgr.Conversation) error {
	if len(s.IDs) == 0 {
		return refuse(http.StatusBadRequest, "ids must name at least one message")
	}
	for _, id := range s.IDs {
		if _, err := messageIn(conv, id); err != nil {
			return err
		}
	}
	return nil
}

type action func(*contextmgr.Conversation, ...contextmgr.ID) error

func onMessages(act action) func(request, *contextmgr.Conversation, selection) error {
	return func(_ request, conv *contextmgr.Conversation, selected selection) error {
		if err := selected.check(conv); err != nil {
			return err
		}
		return refusedBy(http.StatusConflict, act(conv, selected.IDs...))
	}
}

func each(act func(*contextmgr.Conversation, contextmgr.ID) error) action {
	return func(conv *contextmgr.Conversation, ids ...contextmgr.ID) error {
		for _, id := range ids {
			if err := act(conv, id); err != nil {
				return err
			}
		}
		return nil
	}
}

// erase does not count on hearing of it through OnEvent.
func erase(r request) (any, error) {
	var selected selection
	err := r.decode(&selected)
	if err == nil {
		err = r.source.Read(r.ctx, r.key, selected.check)
	}
	// Even in an outage the source must hear of it, so that the text is not sent meanwhile.
	if err == nil || errors.Is(err, contextmgr.ErrUnavailable) {
		err = r.source.Erase(r.ctx, r.key, selected.IDs...)
	}
	if err == nil {
		r.events.change(r.key, (*event).forgetText)
	}
	return nil, err
}

type chosenEdit struct {
	Edit *int `json:"edit"`
}

func undo(_ request, conv *contextmgr.Conversation, chosen chosenEdit) error {
	if chosen.Edit == nil {
		return refuse(http.StatusBadRequest, "edit must be the number of an edit")
	}
	err := conv.Undo(*chosen.Edit)
	if errors.Is(err, contextmgr.ErrNotFound) {
		return refuse(http.StatusNotFound, "there is no edit %d", *chosen.Edit)
	}
	return refusedBy(http.StatusConflict, err)
}
