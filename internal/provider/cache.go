package provider

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// CacheLife returns the longest life that r asks for its prompt cache, or zero.
// Gateways take one API's settings in another's request. It visits the whole body.
func (r *Request) CacheLife() time.Duration {
	// Ollama's cache lasts while the model is loaded: for seconds or a duration, and for ever if negative.
	alive := r.Root.Get("keep_alive")
	life, err := time.ParseDuration(cmp.Or(alive.Str(), alive.Raw()+"s"))
	if err == nil && life < 0 {
		return math.MaxInt64
	}
	return max(life, cacheLife(r.Root))
}

// WriteLife returns the life that r asks for its newest text, which is most of what it
// writes to the cache, or zero. A marker before that may ask for longer.
func (r *Request) WriteLife() time.Duration {
	asked := r.Root.Get("prompt_cache_options")
	if markers := r.markers(); len(markers) > 0 {
		last := markers[len(markers)-1]
		asked = cmp.Or(last.Get(CachePoint), last)
	}
	life, _ := time.ParseDuration(asked.Get("ttl").Str())
	return life
}

func cacheLife(v rawjson.Value) (longest time.Duration) {
	for _, element := range v.Elements() {
		longest = max(longest, cacheLife(element))
	}
	for key, member := range v.Members() {
		if key != cacheControl && key != CachePoint && !strings.HasPrefix(key, "prompt_cache_") || key == "prompt_cache_key" {
			longest = max(longest, cacheLife(member))
		} else if life, err := time.ParseDuration(cmp.Or(member.Str(), member.Get("ttl").Str())); err == nil {
			longest = max(longest, life)
		}
	}
	return longest
}
