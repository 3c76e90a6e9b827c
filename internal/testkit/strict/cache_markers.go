package strict

import (
	"crypto/sha256"
	"maps"
	"slices"
)

// lookback is how many blocks, from a marker back, Claude searches for a cached prefix.
const lookback = 20

// A promptBlock is a block as the cache sees it, with the life that its marker asks for, if it has one.
type promptBlock struct {
	text []byte
	life string
}

// promptBlocks lists an Anthropic or a Converse prompt in the order in which it is cached.
func promptBlocks(body object) (blocks []promptBlock) {
	mark := func(marker object) {
		if marker != nil && len(blocks) > 0 {
			if blocks[len(blocks)-1].life = marker.text("ttl"); !marker.has("ttl") {
				blocks[len(blocks)-1].life = "5m"
			}
		}
	}
	add := func(role string, list []object) {
		for _, block := range list {
			if !block.has("cachePoint") {
				plain := maps.Clone(block)
				delete(plain, "cache_control")
				blocks = append(blocks, promptBlock{text: append([]byte(role), withoutMarkers(encode(plain))...)})
			}
			for _, part := range append(block.list("content"), block) {
				mark(part.child("cache_control"))
				mark(part.child("cachePoint"))
			}
		}
	}
	add("", slices.Concat(body.list("tools"), body.child("toolConfig").list("tools"), body.blocks("system")))
	for _, message := range body.list("messages") {
		add(message.text("role"), message.blocks("content"))
	}
	mark(body.child("cache_control"))
	return blocks
}

// checkCacheLives refuses a marker that asks for a longer life than one before it.
func checkCacheLives(body object) error {
	short := false
	for _, block := range promptBlocks(body) {
		if short && block.life == "1h" {
			return violation("cache-markers", "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")
		}
		short = short || block.life == "5m"
	}
	return nil
}

// useMarkedCache keeps a prefix only where a marker ends it, and finds one only within the
// lookback of a marker. What follows the last marker is neither read nor written.
func (p *Provider) useMarkedCache(request *Request, body object) {
	blocks, total := promptBlocks(body), 0
	for _, block := range blocks {
		total += len(block.text)
	}
	digest, size := sha256.New(), 0
	digest.Write([]byte(request.Model))
	var prefixes [][sha256.Size]byte
	written := map[[sha256.Size]byte]int{}
	for i, block := range blocks {
		digest.Write(block.text)
		size, prefixes = size+len(block.text), append(prefixes, [sha256.Size]byte(digest.Sum(nil)))
		if block.life == "" {
			continue
		}
		for _, prefix := range prefixes[max(0, i+1-lookback):] {
			request.Cached = max(request.Cached, min(p.prefixes[prefix], request.Tokens))
		}
		written[prefixes[i]] = request.Tokens * size / total
		request.Written = max(0, written[prefixes[i]]-request.Cached)
	}
	for prefix, tokens := range written {
		if _, known := p.prefixes[prefix]; !known {
			p.prefixes[prefix] = tokens
		}
	}
}
