package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/apis"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// newForwarder sends every request to upstream, whatever host it names.
func newForwarder(upstream *url.URL, manager http.RoundTripper, logger *log.Logger) http.Handler {
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target := *upstream
			target.Path = withoutOverlap(target.Path, r.In.URL.Path)
			r.SetURL(&target)
		},
		Transport: manager,
		ErrorLog:  logger,
		// A reply must not wait in a buffer while its request is observed.
		FlushInterval: -1,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
				refuse(w, r, errTooLarge)
			} else if r.Context().Err() == nil {
				logger.Printf("%s %q: %v", r.Method, r.URL.Path, err)
				refuse(w, r, &provider.Refusal{Status: http.StatusBadGateway, Message: "Winnow's proxy failed: " + err.Error()})
			}
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = nil // or net/http would guess one
		forward.ServeHTTP(w, r)
	})
}

// newHandler forwards the requests that are within the limits.
func newHandler(upstream *url.URL, manager http.RoundTripper, logger *log.Logger) http.Handler {
	forward := newForwarder(upstream, manager, logger)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := r.Body
		r.Body = http.MaxBytesReader(w, body, provider.MaxBody)
		switch refusal := check(r); refusal {
		case nil:
			forward.ServeHTTP(w, r)
		case errTooLarge:
			refuseUnread(w, r, body)
		default:
			refuse(w, r, refusal)
		}
	})
}

// withoutOverlap returns base less the segments that path starts with, since the
// upstream and the client's base URL may both end in "/v1".
func withoutOverlap(base, path string) string {
	trimmed := strings.TrimSuffix(base, "/")
	for i := range trimmed {
		if trimmed[i] == '/' && strings.HasPrefix(path, trimmed[i:]+"/") {
			return trimmed[:i]
		}
	}
	return base
}

// refuseUnread answers at once, and then discards the body for a while. Many
// clients read nothing until they have sent it all, and would otherwise see only
// a broken connection.
func refuseUnread(w http.ResponseWriter, r *http.Request, body io.Reader) {
	const patience = 5 * time.Second
	control := http.NewResponseController(w)
	lingers := control.EnableFullDuplex() == nil && control.SetReadDeadline(time.Now().Add(patience)) == nil
	w.Header().Set("Connection", "close")
	refuse(w, r, errTooLarge)
	if lingers && control.Flush() == nil {
		_, _ = io.Copy(io.Discard, body)
	}
}

var errTooLarge = &provider.Refusal{
	Status:  http.StatusRequestEntityTooLarge,
	Message: fmt.Sprintf("Winnow's proxy takes a body of at most %d MB.", provider.MaxBody>>20),
}

// check holds a request to the limits. Only JSON is read; an upload streams on.
func check(r *http.Request) *provider.Refusal {
	_, asksModel := apis.Route(r.URL)
	switch {
	case r.Method == http.MethodConnect:
		return &provider.Refusal{Status: http.StatusMethodNotAllowed, Message: "Winnow's proxy does not tunnel. Use its address as the SDK's base URL."}
	case asksModel && strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Upgrade"), ",")), "websocket"):
		// Nothing in a tunnel would be fitted. On this status, clients fall back to HTTP.
		return &provider.Refusal{Status: http.StatusUpgradeRequired, Message: "Winnow's proxy cannot fit requests sent over a WebSocket. Use HTTP."}
	case r.ContentLength > provider.MaxBody:
		return errTooLarge
	case !asksModel && !strings.Contains(r.Header.Get("Content-Type"), "json"):
		return nil
	}
	body, err := provider.ReadBody(r.Body, r.ContentLength)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge
	}
	if err != nil {
		return &provider.Refusal{Status: http.StatusBadRequest, Message: "Winnow's proxy could not read the body: " + err.Error()}
	}
	r.Body = io.NopCloser(io.MultiReader(strings.NewReader(body))) // which lets go of the text once it is read
	_, err = rawjson.Parse(body)
	if syntax, ok := errors.AsType[*rawjson.SyntaxError](err); ok && syntax.TooDeep {
		return &provider.Refusal{
			Status:  http.StatusBadRequest,
			Message: fmt.Sprintf("Winnow's proxy takes JSON nested at most %d deep; this goes deeper at byte %d.", rawjson.MaxDepth, syntax.Offset),
		}
	}
	return nil
}

func refuse(w http.ResponseWriter, r *http.Request, refusal *provider.Refusal) {
	route, _ := apis.Route(r.URL)
	body := route.Provider.RefusalBody(refusal)
	maps.Copy(w.Header(), refusal.Header(route.Provider))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(refusal.Status)
	_, _ = io.WriteString(w, body)
}
