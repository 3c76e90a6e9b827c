package provider

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// lifeOf returns the time that a marker or a setting asks the cache to last, or zero.
func lifeOf(v rawjson.Value) time.Duration {
	life, _ := time.ParseDuration(cmp.Or(v.Str(), v.Get("ttl").Str()))
	return life
}

// CacheLife returns the longest life that r asks for its prompt cache, or zero.
func (r *Request) CacheLife() time.Duration {
	// Ollama's cache lasts while the model is loaded: for seconds or a duration, and for ever if negative.
	alive := r.Root.Get("keep_alive")
	life, _ := time.ParseDuration(cmp.Or(alive.Str(), alive.Raw()+"s"))
	if life < 0 {
		return math.MaxInt64
	}
	for _, m := range r.markers {
		life = max(life, lifeOf(rawjson.Of(m.raw)))
	}
	return max(life, lifeInSettings(r.Root))
}

// lifeInSettings looks within objects too, since gateways take one API's settings in another's request.
func lifeInSettings(settings rawjson.Value) (longest time.Duration) {
	for key, value := range settings.Members() {
		if key == CacheControl || strings.HasPrefix(key, "prompt_cache_") && key != "prompt_cache_key" {
			longest = max(longest, lifeOf(value))
		}
		longest = max(longest, lifeInSettings(value))
	}
	return longest
}

// WriteLife returns the life that r asks for its newest text, which is most of what it
// writes to the cache, or zero. A marker before that may ask for longer.
func (r *Request) WriteLife() time.Duration {
	for _, m := range slices.Backward(r.markers) {
		if m.key != cacheBreakpoint {
			return lifeOf(rawjson.Of(m.raw))
		}
	}
	return lifeOf(r.Root.Get("prompt_cache_options"))
}
