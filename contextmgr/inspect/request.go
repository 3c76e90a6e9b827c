package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

const (
	defaultLimit = 50
	maxLimit     = 1_000
	maxSearch    = 1_000 // bytes
	maxBody      = 1 << 20
)

// request is one call of the API, with the URL parameters that the routes share.
type request struct {
	*server
	ctx  context.Context
	body io.Reader

	key, search, kind          string
	offset, limit, maxText, id int
}

func (r *request) parseQuery(raw string) error {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return refuse(http.StatusBadRequest, "the query is malformed: %v", err)
	}
	number := func(name string, unset, most int) int {
		n, bad := strconv.Atoi(values.Get(name))
		if !values.Has(name) {
			return unset
		} else if bad != nil || n < 0 || n > most {
			err = refuse(http.StatusBadRequest, "%s must be a whole number from 0 to %d", name, most)
		}
		return n
	}
	r.key, r.search, r.kind = values.Get("key"), strings.TrimSpace(values.Get("q")), values.Get("kind")
	r.offset, r.limit = number("offset", 0, math.MaxInt32), number("limit", defaultLimit, maxLimit)
	r.maxText, r.id = number("max_text", math.MaxInt, math.MaxInt32), number("id", 0, math.MaxInt32)
	if len(r.search) > maxSearch {
		return refuse(http.StatusBadRequest, "q may be at most %d bytes long", maxSearch)
	}
	return err
}

func (r request) decode(body any) error {
	decoder := json.NewDecoder(r.body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		return refuse(http.StatusRequestEntityTooLarge, "the body may be at most %d bytes long", maxBody)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return refuse(http.StatusBadRequest, "%s cannot take this %.40s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the body is not the JSON object that this route takes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(http.StatusBadRequest, "the body goes on after its JSON object")
	}
	return nil
}

// reading makes an endpoint of a function that looks at one conversation.
func reading(read func(request, *contextmgr.Conversation) (any, error)) endpoint {
	return func(r request) (answer any, err error) {
		err = r.source.Read(r.ctx, r.key, func(conv *contextmgr.Conversation) (err error) {
			answer, err = read(r, conv)
			return err
		})
		return answer, err
	}
}

// changing makes an endpoint of a function that changes one conversation.
func changing[Body any](change func(request, *contextmgr.Conversation, Body) error) endpoint {
	return func(r request) (any, error) {
		var body Body
		if err := r.decode(&body); err != nil {
			return nil, err
		}
		// Update alone would create a conversation for an unknown key.
		if err := r.source.Read(r.ctx, r.key, func(*contextmgr.Conversation) error { return nil }); err != nil {
			return nil, err
		}
		return nil, r.source.Update(r.ctx, r.key, func(conv *contextmgr.Conversation) error { return change(r, conv, body) })
	}
}

// messageIn refuses a request that names a message which is not there.
func messageIn(conv *contextmgr.Conversation, id contextmgr.ID) (contextmgr.Message, error) {
	m, ok := conv.Message(id)
	if !ok {
		return m, refuse(http.StatusNotFound, "there is no message %d", int(id))
	}
	return m, nil
}

// page is one stretch of a list of Total items.
type page[Item any] struct {
	Total int    `json:"total"`
	Items []Item `json:"items"`
}

// paginate builds only the items that r asks for.
func paginate[From, Item any](r request, all []From, item func(From) Item) page[Item] {
	p := page[Item]{Total: len(all), Items: []Item{}}
	rest := all[min(r.offset, len(all)):]
	for _, from := range rest[:min(r.limit, len(rest))] {
		p.Items = append(p.Items, item(from))
	}
	return p
}
