package inspect

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"path"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// Trusted types make the browser refuse any string that a script offers as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed assets
var assets embed.FS

//go:embed page.html
var pageHTML string

// Package mime may call a script plain text on Windows, and the browser would then refuse to run it.
var assetTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

type server struct {
	*Inspector
	source    source
	observing bool // A transport only works out the views, and sends none.
	tally     tally
}

// An endpoint returns what to send as JSON.
type endpoint func(request) (any, error)

// A route reads, changes, or both.
type route struct{ get, post endpoint }

var routes = map[string]route{
	"conversations": {get: listConversations},
	"overview":      {get: readOverview},
	"search":        {get: search},
	"usage":         {get: reading(readUsage)},
	"edits":         {get: reading(readEdits)},
	"approved":      {get: reading(readApproved)},
	"room":          {get: reading(readRoom)},
	"repeats":       {get: reading(readRepeats)},
	"history":       {get: reading(readHistory)},
	"view":          {get: reading(readView)},
	"archive":       {get: reading(readArchive)},
	"pending":       {get: reading(readPending)},
	"events":        {get: reading(readEvents)},
	"settings":      {get: reading(readSettings), post: changing(changeSettings)},
	"pin":           {post: changing(onMessages(each((*contextmgr.Conversation).Pin)))},
	"unpin":         {post: changing(onMessages(each((*contextmgr.Conversation).Unpin)))},
	"restore":       {post: changing(onMessages((*contextmgr.Conversation).Restore))},
	"reject":        {post: changing(onMessages((*contextmgr.Conversation).Reject))},
	"approve":       {post: changing(approve)},
	"undo":          {post: changing(undo)},
	"erase":         {post: erase},
}

// ServeHTTP routes by the end of the path, so that the prefix need not be known.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")

	if err := s.serve(w, r); err != nil {
		refused, ok := errors.AsType[*refusal](err)
		if errors.Is(err, contextmgr.ErrNotFound) {
			refused = &refusal{http.StatusNotFound, "no conversation has that key"}
		} else if !ok {
			refused = &refusal{http.StatusInternalServerError, err.Error()}
		}
		_ = sendJSON(w, refused.status, refused) // A string can be encoded.
	}
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) error {
	dir, name := path.Split(r.URL.Path)
	folder := path.Base(dir)
	switch route, known := routes[name]; {
	case folder == "api" && known:
		return s.serveAPI(w, r, route)
	case folder == "api" && name != "" && !strings.Contains(r.Header.Get("Accept"), "text/html"):
		// To a browser, a path such as /api/inspector may be the prefix itself.
		return refuse(http.StatusNotFound, "there is no route api/%s", name)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return refuseMethod(w, r, http.MethodGet)
	case folder == "assets" && path.Ext(name) != "":
		data, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return refuse(http.StatusNotFound, "there is no asset %s", name)
		}
		return send(w, http.StatusOK, assetTypes[path.Ext(name)], data)
	}
	// The page links to the assets by relative URLs, which also holds behind a proxy that adds a
	// prefix of its own. RequestURI is what the browser asked for, before any prefix was stripped.
	asked, _, _ := strings.Cut(cmp.Or(r.RequestURI, r.URL.EscapedPath()), "?")
	base := "./"
	if _, last := path.Split(asked); last != "" {
		base += last + "/"
	}
	return send(w, http.StatusOK, "text/html; charset=utf-8", []byte(strings.ReplaceAll(pageHTML, "{{base}}", html.EscapeString(base))))
}

// serveAPI is where every change passes the checks on who may make one.
func (s *server) serveAPI(w http.ResponseWriter, r *http.Request, route route) error {
	answer := route.post
	switch isRead := r.Method == http.MethodGet || r.Method == http.MethodHead; {
	case isRead && route.get != nil:
		answer = route.get
	case route.post == nil:
		return refuseMethod(w, r, http.MethodGet)
	case r.Method != http.MethodPost && route.get == nil:
		return refuseMethod(w, r, http.MethodPost)
	case r.Method != http.MethodPost:
		return refuseMethod(w, r, http.MethodGet, http.MethodPost)
	case s.observing:
		return refuse(http.StatusForbidden, "Winnow is only observing, so a change here would reach no request")
	case !s.AllowChanges:
		return refuse(http.StatusForbidden, "the inspector is read-only; set AllowChanges to turn changes on")
	case http.NewCrossOriginProtection().Check(r) != nil:
		return refuse(http.StatusForbidden, "changes from another origin are refused")
	}
	asked := request{server: s, ctx: r.Context(), body: http.MaxBytesReader(w, r.Body, maxBody)}
	if err := asked.parseQuery(r.URL.RawQuery); err != nil {
		return err
	}
	body, err := answer(asked)
	if err != nil {
		return err
	}
	if body == nil {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return sendJSON(w, http.StatusOK, body)
}

// refusal is an error as the API gives it.
type refusal struct {
	status int
	Reason string `json:"error"`
}

func (r *refusal) Error() string { return r.Reason }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// refusedBy passes on a Conversation's error, if any, in words for a person.
func refusedBy(status int, err error) error {
	if err == nil {
		return nil
	}
	return &refusal{status, strings.TrimPrefix(err.Error(), "contextmgr: ")}
}

func refuseMethod(w http.ResponseWriter, r *http.Request, allowed ...string) error {
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "this route takes %s, not %s", strings.Join(allowed, " or "), r.Method)
}

func sendJSON(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return send(w, status, "application/json", append(data, '\n'))
}

func send(w http.ResponseWriter, status int, contentType string, data []byte) error {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(data) // Nobody is left to tell.
	return nil
}
