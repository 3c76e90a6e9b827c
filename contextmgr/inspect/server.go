package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// Trusted types make the browser refuse any string that a script offers as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'; trusted-types 'none'"

type server struct {
	source    source
	events    *eventLog
	maxEvents int
	writable  bool
	observing bool
	currency  string
	tally     tally
	origins   *http.CrossOriginProtection
	routes    map[string]methods
}

// An endpoint returns what to send as JSON.
type endpoint func(*http.Request, query) (any, error)

type methods map[string]endpoint

func newServer(from source, in *Inspector) *server {
	s := &server{
		source: from, events: &in.events, maxEvents: in.MaxEvents, writable: in.AllowChanges, currency: in.Currency,
		origins: http.NewCrossOriginProtection(), observing: observing(from),
	}
	const get, post = http.MethodGet, http.MethodPost
	s.routes = map[string]methods{
		"conversations": {get: s.listConversations},
		"overview":      {get: s.readOverview},
		"search":        {get: s.search},
		"usage":         {get: reading(s, s.readUsage)},
		"edits":         {get: reading(s, readEdits)},
		"approved":      {get: reading(s, s.readApproved)},
		"room":          {get: s.readRoom},
		"repeats":       {get: s.readRepeats},
		"history":       {get: reading(s, readHistory)},
		"view":          {get: reading(s, readView)},
		"archive":       {get: reading(s, readArchive)},
		"pending":       {get: reading(s, readPending)},
		"events":        {get: reading(s, s.readEvents)},
		"settings":      {get: reading(s, readSettings), post: changing(s, changeSettings)},
		"pin":           {post: changing(s, onMessages(each((*contextmgr.Conversation).Pin)))},
		"unpin":         {post: changing(s, onMessages(each((*contextmgr.Conversation).Unpin)))},
		"restore":       {post: changing(s, onMessages((*contextmgr.Conversation).Restore))},
		"approve":       {post: changing(s, s.approve)},
		"undo":          {post: changing(s, undo)},
		"erase":         {post: guarded(s, s.erase)},
		"reject":        {post: changing(s, onMessages((*contextmgr.Conversation).Reject))},
	}
	return s
}

// ServeHTTP routes by the end of the path, so that the prefix need not be known.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")

	dir, name := path.Split(r.URL.Path)
	folder := path.Base(dir)
	switch {
	case folder == "api" && s.routes[name] != nil:
		s.serveAPI(w, r, s.routes[name])
	case folder == "api" && name != "" && !strings.Contains(r.Header.Get("Accept"), "text/html"):
		// To a browser, a path such as /api/inspector may be the prefix itself.
		writeError(w, refuse(http.StatusNotFound, "there is no route api/%s", name))
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		refuseMethod(w, r, http.MethodGet)
	case folder == "assets" && path.Ext(name) != "":
		serveAsset(w, name)
	default:
		servePage(w, r)
	}
}

func (s *server) serveAPI(w http.ResponseWriter, r *http.Request, route methods) {
	answer := route[r.Method]
	if r.Method == http.MethodHead {
		answer = route[http.MethodGet]
	}
	if answer == nil {
		refuseMethod(w, r, slices.Sorted(maps.Keys(route))...)
		return
	}
	q, err := parseQuery(r.URL.RawQuery)
	if err != nil {
		writeError(w, err)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	body, err := answer(r, q)
	switch {
	case err != nil:
		writeError(w, err)
	case body == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		writeJSON(w, http.StatusOK, body)
	}
}

// refusal is an error that is the request's fault.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// refusedBy passes on a Conversation's error, if any, in words for a person.
func refusedBy(status int, err error) error {
	if err == nil {
		return nil
	}
	return refuse(status, "%s", strings.TrimPrefix(err.Error(), "contextmgr: "))
}

func refuseMethod(w http.ResponseWriter, r *http.Request, allowed ...string) {
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeError(w, refuse(http.StatusMethodNotAllowed, "this route takes %s, not %s", strings.Join(allowed, " or "), r.Method))
}

func writeError(w http.ResponseWriter, err error) {
	status, reason := http.StatusInternalServerError, err.Error()
	if refused, ok := errors.AsType[*refusal](err); ok {
		status = refused.status
	} else if errors.Is(err, contextmgr.ErrNotFound) {
		status, reason = http.StatusNotFound, "no conversation has that key"
	}
	writeJSON(w, status, map[string]string{"error": reason})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	data, err := json.Marshal(body)
	if err != nil {
		writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n'))
}
