package transport

import (
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/render"
)

// Some models refuse thinking that was written before an edit. They
// can be asked to drop it, which is safe even within a tool loop. Where that
// request is refused, the conversation strips such thinking itself from then on.

// thinkingToStrip returns the last message to lose its thinking. It never goes back,
// since thinking that returned would invalidate all that was written without it.
func (f *fitter) thinkingToStrip(saved contextmgr.ID, view render.View) contextmgr.ID {
	if saved == 0 && !f.retries.stripThinking {
		return 0
	}
	through := max(saved, view.LastEdit)
	if f.retries.stripThinking {
		for _, m := range view.Messages {
			through = max(through, m.ID)
		}
	}
	return through
}

// encode returns the request for the view, with no thinking that would be refused.
func (f *fitter) encode() (*http.Request, error) {
	p, view := f.route.Provider, f.sent.view
	if f.sent.own || f.sent.untouched {
		f.sent.body = f.unedited(f.sent.fallback)
		return withBody(f.original.Context(), f.original, f.sent.body), nil
	}
	if f.sent.strippedThrough > 0 {
		view.Messages = provider.WithoutReasoning(view.Messages, f.sent.strippedThrough)
	}
	req := withBody(f.original.Context(), f.original, nil)
	body, err := f.marking(f.sent.fallback).EncodeOffering(view.Messages, f.tools.offer())
	// Even the client's own bytes are an edit to thinking that was written under another view.
	if err == nil && f.sent.strippedThrough == 0 && f.name.BindsReasoning() && (view.LastEdit > 0 || string(body) != f.request.Body) {
		if body, f.sent.askedToDrop = p.AskToDrop(f.request, body, req.Header); !f.sent.askedToDrop {
			body, err = f.marking(f.sent.fallback).EncodeOffering(provider.WithoutReasoning(view.Messages, view.LastEdit), f.tools.offer())
		}
	}
	if err == nil {
		body = f.recalls.followUp(body)
	}
	f.sent.body = body
	setBody(req, body)
	return req, err
}
