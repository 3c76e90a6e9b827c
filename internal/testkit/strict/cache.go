package strict

import (
	"bytes"
	"crypto/sha256"
	"regexp"
)

// cacheMarker moves from request to request, and is no part of the prompt.
var cacheMarker = regexp.MustCompile(`"cache_control":\{[^{}]*\},|,"cache_control":\{[^{}]*\}|,\{"cachePoint":\{[^{}]*\}\}`)

// withoutMarkers looks first, since the pattern is slow and most text has none.
func withoutMarkers(text []byte) []byte {
	if !bytes.Contains(text, []byte(`"cache`)) {
		return text
	}
	return cacheMarker.ReplaceAll(text, nil)
}

// useCache reads the longest run of whole messages that an earlier request began
// with, and keeps the rest. Anthropic and Bedrock go by markers instead.
func (p *Provider) useCache(request *Request) {
	body, _ := decode(request.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.prefixes == nil {
		p.prefixes = map[[sha256.Size]byte]int{}
	}
	if request.API == Anthropic || request.API == BedrockConverse {
		p.useMarkedCache(request, body)
		return
	}
	pieces := [][]byte{encode(object{"": []any{request.Model, body["tools"], body["instructions"], body["systemInstruction"]}})}
	for _, name := range []string{"messages", "input", "contents"} {
		for _, item := range body.list(name) {
			pieces = append(pieces, encode(item))
		}
	}
	total := 0
	for i, piece := range pieces {
		pieces[i] = withoutMarkers(piece)
		total += len(pieces[i])
	}
	digest, size := sha256.New(), 0
	for _, piece := range pieces {
		digest.Write(piece)
		size += len(piece)
		prefix := [sha256.Size]byte(digest.Sum(nil))
		if tokens, cached := p.prefixes[prefix]; cached {
			request.Cached = min(tokens, request.Tokens)
		} else {
			p.prefixes[prefix] = request.Tokens * size / total
		}
	}
}
