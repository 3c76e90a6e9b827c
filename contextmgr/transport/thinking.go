package transport

import (
	"net/http"
	"strconv"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/render"
)

// Some models refuse thinking that was written before an edit. They
// can be asked to drop it, which is safe even within a tool loop. Where that
// request is refused, the conversation strips such thinking itself from then on.

// strippedLabel holds the ID through which a conversation strips thinking.
const strippedLabel = "transport/thinking-stripped"

// thinkingToStrip never goes back, since thinking that returned would invalidate
// all that was written without it.
func (c *call) thinkingToStrip(conv *engine.Conversation, view render.View) contextmgr.ID {
	saved, _ := strconv.Atoi(conv.Label(strippedLabel))
	if saved == 0 && !c.stripThinking {
		return 0
	}
	through := max(contextmgr.ID(saved), view.LastEdit)
	if c.stripThinking {
		for _, m := range view.Messages {
			through = max(through, m.ID)
		}
	}
	if int(through) != saved {
		conv.SetLabel(strippedLabel, strconv.Itoa(int(through)))
	}
	return through
}

// encode returns the request for the view, with no thinking that would be refused.
func (c *call) encode() (*http.Request, error) {
	p, view := c.route.Provider, c.sent.view
	if c.sent.own || c.sent.untouched {
		c.sent.body = readOnly(c.request.Body)
		return withBody(c.original.Context(), c.original, c.sent.body), nil
	}
	if c.sent.strippedThrough > 0 {
		view.Messages = provider.WithoutReasoning(view.Messages, c.sent.strippedThrough)
	}
	req := withBody(c.original.Context(), c.original, nil)
	body, err := c.request.EncodeOffering(view.Messages, c.offer())
	// Even the client's own bytes are an edit to thinking that was written under another view.
	if err == nil && c.sent.strippedThrough == 0 && p.BindsReasoning(c.name) && (view.LastEdit > 0 || string(body) != c.request.Body) {
		if body, c.sent.askedToDrop = p.AskToDrop(c.request, body, req.Header); !c.sent.askedToDrop {
			body, err = c.request.EncodeOffering(provider.WithoutReasoning(view.Messages, view.LastEdit), c.offer())
		}
	}
	c.sent.body = body
	setBody(req, body)
	return req, err
}
