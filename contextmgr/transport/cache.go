package transport

import (
	"cmp"
	"time"

	"github.com/winnow/winnow/internal/engine"
)

const (
	usualCacheLife = 5 * time.Minute

	// lastRequestLabel is saved with the conversation, since another replica may
	// have kept the cache warm.
	lastRequestLabel = "transport/last-request"
)

// cacheExpired reports whether the provider has forgotten conv's last request.
func (c *call) cacheExpired(conv *engine.Conversation) bool {
	idle, known := c.sinceLastRequest(conv)
	ttl := c.transport.cfg.CacheTTL
	return known && ttl >= 0 && idle > cmp.Or(ttl, usualCacheLife) && (ttl > 0 || idle > c.request.CacheLife())
}

// noteRequestTime spares the store a write for a request that is repeated at once.
func (c *call) noteRequestTime(conv *engine.Conversation) {
	if idle, known := c.sinceLastRequest(conv); c.transport.cfg.CacheTTL >= 0 && (!known || idle.Abs() >= min(time.Second, cmp.Or(c.transport.cfg.CacheTTL, usualCacheLife)/10)) {
		conv.SetLabel(lastRequestLabel, c.began.UTC().Format(time.RFC3339Nano))
	}
}

func (c *call) sinceLastRequest(conv *engine.Conversation) (time.Duration, bool) {
	last, err := time.Parse(time.RFC3339Nano, conv.Label(lastRequestLabel))
	return c.began.Sub(last), err == nil
}
