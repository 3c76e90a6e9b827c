package transport

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/provider"
)

const usualCacheLife = 5 * time.Minute

// cacheExpired reports whether the provider has forgotten the conversation's last request.
func (r *clientRequest) cacheExpired(last time.Time) bool {
	idle, ttl := r.began.Sub(last), r.transport.cfg.CacheTTL
	return !last.IsZero() && ttl >= 0 && idle > cmp.Or(ttl, r.usualCacheLife()) && (ttl > 0 || idle > r.request.CacheLife())
}

// usualCacheLife is the model's, unless the request declines OpenAI's long retention.
func (r *clientRequest) usualCacheLife() time.Duration {
	if strings.HasSuffix(r.request.Field("prompt_cache_retention").Str(), "memory") {
		return usualCacheLife
	}
	return cmp.Or(r.model.CacheLife, usualCacheLife)
}

// modelPrices returns the model's, for the life of cache that the request asks for.
func (r *clientRequest) modelPrices() contextmgr.Prices {
	prices, life := r.model.Prices, r.transport.cfg.CacheTTL.Truncate(time.Hour)
	if r.model.LongCacheWrite == 0 {
		return prices
	}
	if !r.addsMarkers() {
		life = r.request.WriteLife()
	}
	if life > cmp.Or(r.model.CacheLife, usualCacheLife) {
		prices.CacheWrite = r.model.LongCacheWrite
	}
	return prices
}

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
	return !bill.Estimated && bill.Input > cacheable && bill.CacheRead+bill.CacheWrite == 0 &&
		r.request.CachesAtMarkers(r.name) && slices.ContainsFunc(r.request.Messages, isReply)
}
