package transport

import (
	"net/http"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Some providers keep every request, and nothing in one says whether the client will
// go on from it. If it does, the model still reads Winnow's instructions and tags. Any
// process may have sent those, so every reply in a chain loses what is plainly markup.

// noteChainEnd remembers the last of a stream's replies by the IDs of the others. The
// client knows the stream by one of those, whose copy ends in a recall with no result.
func (r *clientRequest) noteChainEnd(ids []string) {
	for i := 0; i < len(ids)-1 && r.route.Provider.Traits().ChainKey != ""; i++ {
		r.transport.chainEnds.set(r.scope+"/"+ids[i], ids[len(ids)-1])
	}
}

// passOn sends a request for a reply that cannot be fitted.
func (r *clientRequest) passOn() (*http.Response, error) {
	send, chainKey := newCall(r, nil).watch, r.route.Provider.Traits().ChainKey
	if !r.request.Partial || chainKey == "" || r.transport.cfg.Observe {
		return send()
	}
	previous := r.request.Root.Get(chainKey)
	if end := r.transport.chainEnds.get(r.scope + "/" + previous.Str()); end != "" {
		setBody(r.original, r.request.WithField([]byte(r.request.Body), chainKey, rawjson.Quote(end)))
	}
	pruner := r.transport.conversationConfig(r.scope).Pruner
	if pruner == nil || r.request.Plain {
		return send()
	}
	r.original.Header.Del("Accept-Encoding") // so that the reply can be read
	resp, err := send()
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	cleaner := r.cleaner(attempt{pruner: pruner})
	switch body, read, err := r.read(resp); {
	case err != nil:
		return nil, err
	case read:
		setReply(resp, cleaner.Clean(body))
	case r.streams(resp):
		setStream(resp, provider.NewStream(resp.Body, cleaner, func(provider.Ending) (*provider.Sequel, error) { return nil, nil }))
	}
	return resp, nil
}
