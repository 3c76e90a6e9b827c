package provider

import (
	"cmp"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// CacheLife returns the longest life that r asks for its prompt cache, or zero.
// Gateways take one API's settings in another's request. It visits the whole body.
func (r *Request) CacheLife() time.Duration { return cacheLife(r.Root) }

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
