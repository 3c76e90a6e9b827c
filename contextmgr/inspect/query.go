package inspect

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const (
	defaultLimit = 50
	maxLimit     = 1_000
	maxSearch    = 1_000 // bytes
)

// query holds the URL parameters that the routes share.
type query struct {
	key, search, kind          string
	offset, limit, maxText, id int
}

func parseQuery(raw string) (query, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return query{}, refuse(http.StatusBadRequest, "the query is malformed: %v", err)
	}
	q := query{
		key:     values.Get("key"),
		search:  strings.TrimSpace(values.Get("q")),
		kind:    values.Get("kind"),
		limit:   defaultLimit,
		maxText: math.MaxInt,
	}
	if len(q.search) > maxSearch {
		return query{}, refuse(http.StatusBadRequest, "q may be at most %d bytes long", maxSearch)
	}
	for _, number := range []struct {
		name  string
		value *int
		most  int
	}{{"offset", &q.offset, math.MaxInt32}, {"limit", &q.limit, maxLimit}, {"max_text", &q.maxText, math.MaxInt32}, {"id", &q.id, math.MaxInt32}} {
		if !values.Has(number.name) {
			continue
		}
		n, err := strconv.Atoi(values.Get(number.name))
		if err != nil || n < 0 || n > number.most {
			return query{}, refuse(http.StatusBadRequest, "%s must be a whole number from 0 to %d", number.name, number.most)
		}
		*number.value = n
	}
	return q, nil
}

// page is one stretch of a list of Total items.
type page[Item any] struct {
	Total int    `json:"total"`
	Items []Item `json:"items"`
}

// paginate builds only the items that q asks for.
func paginate[Item any](q query, total int, item func(index int) Item) page[Item] {
	first := min(q.offset, total)
	items := make([]Item, min(q.limit, total-first))
	for i := range items {
		items[i] = item(first + i)
	}
	return page[Item]{Total: total, Items: items}
}
