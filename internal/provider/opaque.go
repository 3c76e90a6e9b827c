package provider

import (
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Legible returns what a model could read in a value of unknown shape, to stand
// for its cost: its keys and values, less bookkeeping, signatures, ciphertext
// and base64.
func Legible(v rawjson.Value) string {
	var out strings.Builder
	writeLegible(&out, v)
	return strings.TrimSuffix(out.String(), "\n")
}

func writeLegible(out *strings.Builder, v rawjson.Value) {
	switch v.Kind() {
	case rawjson.Object:
		for key, member := range v.Members() {
			if member.Present() && !unread(key) {
				out.WriteString(key)
				out.WriteString(": ")
				writeLegible(out, member)
			}
		}
	case rawjson.Array:
		for _, element := range v.Elements() {
			writeLegible(out, element)
		}
	case rawjson.String:
		if text := v.Str(); !encoded(text) {
			out.WriteString(text)
		}
		out.WriteByte('\n')
	default:
		out.WriteString(v.Raw())
		out.WriteByte('\n')
	}
}

func unread(key string) bool {
	switch key {
	case "id", "status", "signature", "thoughtSignature", "thought_signature", cacheControl, cacheBreakpoint:
		return true
	}
	return strings.HasPrefix(key, "encrypted_")
}

// encoded reports whether text looks like a data URL or a long run of base64.
func encoded(text string) bool {
	const shortest = 200
	if len(text) < shortest {
		return false
	}
	if strings.HasPrefix(text, "data:") && strings.Contains(text[:shortest], ";base64,") {
		return true
	}
	return !strings.ContainsFunc(text, func(r rune) bool {
		letterOrDigit := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !letterOrDigit && !strings.ContainsRune("+/-_=", r)
	})
}
