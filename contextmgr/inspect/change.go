package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
)

const maxBody = 1 << 20

// changing makes an endpoint of a function that changes one conversation.
func changing[Body any](s *server, change func(*contextmgr.Conversation, query, Body) error) endpoint {
	return guarded(s, func(ctx context.Context, q query, body Body) error {
		// Update alone would create a conversation for an unknown key.
		if err := s.source.Read(ctx, q.key, func(*contextmgr.Conversation) error { return nil }); err != nil {
			return err
		}
		return s.source.Update(ctx, q.key, func(conv *contextmgr.Conversation) error { return change(conv, q, body) })
	})
}

// guarded is where every change passes the checks on who may make one.
func guarded[Body any](s *server, change func(context.Context, query, Body) error) endpoint {
	return func(r *http.Request, q query) (any, error) {
		if s.observing {
			return nil, refuse(http.StatusForbidden, "Winnow is only observing, so a change here would reach no request")
		}
		if !s.writable {
			return nil, refuse(http.StatusForbidden, "the inspector is read-only; set AllowChanges to turn changes on")
		}
		if err := s.origins.Check(r); err != nil {
			return nil, refuse(http.StatusForbidden, "changes from another origin are refused")
		}
		body, err := decode[Body](r.Body)
		if err != nil {
			return nil, err
		}
		return nil, change(r.Context(), q, body)
	}
}

func decode[Body any](from io.Reader) (Body, error) {
	var body Body
	decoder := json.NewDecoder(from)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		return body, refuse(http.StatusRequestEntityTooLarge, "the body may be at most %d bytes long", maxBody)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return body, refuse(http.StatusBadRequest, "%s cannot take this %.40s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return body, refuse(http.StatusBadRequest, "the body is not the JSON object that this route takes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return body, refuse(http.StatusBadRequest, "the body goes on after its JSON object")
	}
	return body, nil
}

type selection struct {
	IDs []contextmgr.ID `json:"ids"`
}

func (s selection) check(conv *contextmgr.Conversation) error {
	if len(s.IDs) == 0 {
		return refuse(http.StatusBadRequest, "ids must name at least one message")
	}
	for _, id := range s.IDs {
		if _, ok := conv.Message(id); !ok {
			return refuse(http.StatusNotFound, "there is no message %d", int(id))
		}
	}
	return nil
}

type action func(*contextmgr.Conversation, ...contextmgr.ID) error

func onMessages(act action) func(*contextmgr.Conversation, query, selection) error {
	return func(conv *contextmgr.Conversation, _ query, selected selection) error {
		if err := selected.check(conv); err != nil {
			return err
		}
		return refusedBy(http.StatusConflict, act(conv, selected.IDs...))
	}
}

// erase does not count on hearing of it through OnEvent.
func (s *server) erase(ctx context.Context, q query, selected selection) error {
	// Even in an outage the source must hear of it, so that the text is not sent meanwhile.
	if err := s.source.Read(ctx, q.key, selected.check); err != nil && !errors.Is(err, contextmgr.ErrUnavailable) {
		return err
	}
	err := s.source.Erase(ctx, q.key, selected.IDs...)
	if err == nil {
		s.events.change(q.key, (*event).forgetText)
	}
	return err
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
