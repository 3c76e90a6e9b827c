package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed page
var page embed.FS

const maxMessageBytes = 1 << 20

var errStartedAgain = errors.New("the conversation was started again")

type handler struct {
	agent *agent

	// busy is held for a whole turn, so that two tabs cannot interleave theirs.
	busy sync.Mutex

	// stop ends the latest turn, whichever tab began it.
	stop atomic.Pointer[context.CancelCauseFunc]
}

func newHandler(a *agent) http.Handler {
	h := &handler{agent: a}
	inspector := a.inspector.Handler(a.channels)

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", file("index.html", "text/html"))
	mux.Handle("GET /chat.css", file("chat.css", "text/css"))
	mux.Handle("GET /chat.js", file("chat.js", "text/javascript"))
	mux.Handle("/inspector/", inspector)
	mux.HandleFunc("GET /api/usage", func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.URL.RawQuery = "key=" + key
		inspector.ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /api/chat", h.show)
	mux.HandleFunc("POST /api/chat", h.send)
	mux.HandleFunc("DELETE /api/chat", h.clear)
	return http.NewCrossOriginProtection().Handler(mux)
}

func file(name, mediaType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		w.Header().Set("Content-Security-Policy",
			"default-src 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		data, _ := page.ReadFile("page/" + name)
		_, _ = w.Write(data)
	}
}

func (h *handler) show(w http.ResponseWriter, r *http.Request) {
	t, err := h.agent.transcript(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(t)
}

func (h *handler) clear(w http.ResponseWriter, r *http.Request) {
	for !h.busy.TryLock() {
		if stop := h.stop.Load(); stop != nil {
			(*stop)(errStartedAgain)
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	defer h.busy.Unlock()
	if err := h.agent.clear(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	h.show(w, r)
}

// send takes {"text": …} and answers with a line of JSON for each update.
func (h *handler) send(w http.ResponseWriter, r *http.Request) {
	if !h.busy.TryLock() {
		http.Error(w, "the model is still answering another message", http.StatusConflict)
		return
	}
	defer h.busy.Unlock()
	var message struct{ Text string }
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&message); err != nil {
		http.Error(w, `a message is {"text": "…"}, of at most 1 MiB: `+err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	out := stream{r.Context(), h.agent, w}
	ctx, stop := context.WithCancelCause(r.Context())
	defer stop(nil)
	h.stop.Store(&stop)
	if err := h.agent.turn(ctx, strings.TrimSpace(message.Text), out); err != nil {
		out.write(update{Error: cmp.Or(context.Cause(ctx), err).Error()})
	}
}

// update has one of its fields set.
type update struct {
	Text       string      `json:"text,omitempty"`
	Transcript *transcript `json:"transcript,omitempty"`
	Error      string      `json:"error,omitempty"`
}

// stream passes a turn's progress to the page. A failed write means that the
// page has gone, which the request's context reports too.
type stream struct {
	ctx   context.Context
	agent *agent
	w     http.ResponseWriter
}

func (s stream) text(chunk string) {
	if chunk != "" {
		s.write(update{Text: chunk})
	}
}

func (s stream) stored() {
	t, err := s.agent.transcript(s.ctx)
	if err != nil {
		s.write(update{Error: err.Error()})
		return
	}
	s.write(update{Transcript: &t})
}

func (s stream) write(u update) {
	_ = json.NewEncoder(s.w).Encode(u)
	_ = http.NewResponseController(s.w).Flush()
}
