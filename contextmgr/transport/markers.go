package transport

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/provider"
)

// addsMarkers reports whether [Config.Cache] applies.
func (r *clientRequest) addsMarkers() bool {
	return r.transport.cfg.Cache && !r.transport.cfg.Observe && r.request.CachesAtMarkers(r.name) && !r.request.Marked()
}

// marking returns the request to encode a view with. After a refusal it adds no
// markers, as they may have been the cause.
func (r *clientRequest) marking(f fallback) *provider.Request {
	switch {
	case f > noFallback:
		return r.request
	case r.addsMarkers():
		return r.request.WithMarkers(r.transport.cfg.CacheTTL)
	}
	return r.request.KeepingHeadCached()
}

// unedited returns the client's body, with nothing added but the markers of [Config.Cache].
func (r *clientRequest) unedited(f fallback) []byte {
	if r.addsMarkers() {
		if body, err := r.marking(f).Encode(r.request.Messages); err == nil {
			return body
		}
	}
	return readOnly(r.request.Body)
}

// uncached is for [Report.Uncached].
func (r *clientRequest) uncached(bill cost.Bill) bool {
	const cacheable = 4096 // the most that any Claude needs before it caches
	isReply := func(m contextmgr.Message) bool { return m.Role == contextmgr.RoleAssistant }
	return !bill.Estimated && bill.Input > cacheable && bill.CacheRead+bill.CacheWrite == 0 &&
		r.request.CachesAtMarkers(r.name) && slices.ContainsFunc(r.request.Messages, isReply)
}
