package transport

import (
	"cmp"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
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

// requestTime returns the time to keep. It spares the store a write for a request that
// is repeated at once.
func (r *clientRequest) requestTime(last time.Time) time.Time {
	if ttl := r.transport.cfg.CacheTTL; ttl < 0 || r.began.Sub(last).Abs() < min(time.Second, cmp.Or(ttl, usualCacheLife)/10) {
		return last
	}
	return r.began.UTC()
}
