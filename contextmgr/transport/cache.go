package transport

import (
	"cmp"
	"time"
)

const usualCacheLife = 5 * time.Minute

// cacheExpired reports whether the provider has forgotten the conversation's last request.
func (r *clientRequest) cacheExpired(last time.Time) bool {
	idle, ttl := r.began.Sub(last), r.transport.cfg.CacheTTL
	return !last.IsZero() && ttl >= 0 && idle > cmp.Or(ttl, usualCacheLife) && (ttl > 0 || idle > r.request.CacheLife())
}

// requestTime returns the time to keep. It spares the store a write for a request that
// is repeated at once.
func (r *clientRequest) requestTime(last time.Time) time.Time {
	if ttl := r.transport.cfg.CacheTTL; ttl < 0 || r.began.Sub(last).Abs() < min(time.Second, cmp.Or(ttl, usualCacheLife)/10) {
		return last
	}
	return r.began.UTC()
}
