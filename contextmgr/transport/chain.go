package transport

import (
	"fmt"
	"net/http"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Some providers keep every request, and nothing in one says whether the client will
// go on from it. If it does, the model still reads Winnow's instructions and tags. Any
// process may have sent those, so every reply in a chain loses what is plainly markup.

// chained reports whether a request may go on from one that Winnow changed.
func (t *Transport) chained(request *provider.Request) bool {
	return request.Partial && request.Provider.Traits().ChainKey != "" && !t.cfg.Observe
}

// noteChainEnd remembers the last of a stream's replies by the IDs of the others. The
// client knows the stream by one of those, whose copy ends in a recall with no result.
func (c *call) noteChainEnd(ids []string) {
	for i := 0; i < len(ids)-1 && c.route.Provider.Traits().ChainKey != ""; i++ {
		c.transport.chainEnds.set(c.scope+"/"+ids[i], ids[len(ids)-1])
	}
}

// followChain has send pass the request on, and cleans the reply.
func (c *call) followChain(send func() (*http.Response, error)) (*http.Response, error) {
	previous := c.request.Root.Get(c.route.Provider.Traits().ChainKey)
	if end, ok := c.transport.chainEnds.get(c.scope + "/" + previous.Str()); ok {
		from, to := previous.Span()
		setBody(c.original, []byte(c.request.Body[:from]+rawjson.Quote(end)+c.request.Body[to:]))
	}
	if c.sent.pruner = c.transport.conversationConfig(c.scope).Pruner; c.sent.pruner == nil || c.request.Plain {
		return send()
	}
	c.original.Header.Del("Accept-Encoding") // so that the reply can be read
	resp, err := send()
	if err != nil || resp.StatusCode != http.StatusOK || !provider.Decompress(resp) {
		return resp, err
	}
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
