package transport

import (
	"fmt"
	"net/http"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/prune"
)

// Some providers keep every request, and nothing in one says whether the client will
// go on from it. If it does, the model still reads Winnow's instructions and tags.
// So once a request may have been kept with them, the replies in a chain are cleaned.

// noteKept remembers that the provider has kept a request with markup, if it has.
func (c *call) noteKept() {
	if pruner := c.sent.pruner; pruner != nil && c.route.Provider.Traits().KeepsRequests {
		c.transport.keptPruner.Store(&pruner)
	}
}

// chainPruner returns the Pruner whose markup may be in the history that the
// provider holds for a request, or nil.
func (t *Transport) chainPruner(request *provider.Request) contextmgr.Pruner {
	if !request.Partial || request.Plain || !request.Provider.Traits().KeepsRequests || t.cfg.Observe {
		return nil
	}
	if pruner := t.keptPruner.Load(); pruner != nil {
		return *pruner
	}
	if t.cfg.Eager || t.cfg.Store != nil {
		return new(prune.Suggested) // Another process may have begun the chain.
	}
	return nil
}

// cleanChained takes a Pruner's markup out of the reply to a request that passed through.
func (c *call) cleanChained(resp *http.Response, pruner contextmgr.Pruner) (*http.Response, error) {
	if resp.StatusCode != http.StatusOK || !provider.Decompress(resp) {
		return resp, nil
	}
	c.sent.pruner = pruner
	if c.streams(resp) {
		resp.Body = provider.NewStream(resp.Body, c.cleaner(), func(provider.Ending) (*provider.Sequel, error) { return nil, nil })
		resp.ContentLength = -1
		resp.Header.Del("Content-Length")
		return resp, nil
	}
	body, err := provider.ReadBody(resp.Body, resp.ContentLength)
	if err == nil && len(body) > provider.MaxBody {
		resp.Body = rejoin(body, resp.Body)
		return resp, nil
	}
	resp.Body.Close()
	if err != nil {
		return nil, fmt.Errorf("transport: reading the reply: %w", err)
	}
	setReply(resp, c.cleaner().Clean(body))
	return resp, nil
}
