package provider

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Offsets leads from places in a text as the model wrote it to those in the text
// that the client gets. It counts in bytes.
type Offsets struct {
	Written, Shown string
	strip          func(string) string
}

// Offsets returns those of a text, or of as much of it as has arrived.
func (c Cleaner) Offsets(written string) Offsets { return Offsets{written, c.Strip(written), c.Strip} }

// End moves an offset that belongs to the character before it.
func (o Offsets) End(at int) int {
	switch {
	case at <= 0 || o.Written == o.Shown:
		return at
	case at > len(o.Written): // It has come ahead of its text.
		return at - len(o.Written) + len(o.Shown)
	case strings.HasPrefix(o.Shown, o.Written[:at]):
		return at
	}
	before, n := o.strip(o.Written[:at]), 0
	for n < min(len(before), len(o.Shown)) && before[n] == o.Shown[n] {
		n++
	}
	return n
}

// Start moves an offset that belongs to the character after it.
func (o Offsets) Start(at int) int {
	moved := o.End(at)
	if at < 0 || at >= len(o.Written) {
		return moved
	}
	_, size := utf8.DecodeRuneInString(o.Written[at:])
	return max(moved, o.End(at+size)-size)
}

// InRunes makes of Start or End a function that counts in code points.
func (o Offsets) InRunes(move func(int) int) func(int) int {
	return func(runes int) int {
		if runes < 0 {
			return runes
		}
		at := 0
		for ; runes > 0 && at < len(o.Written); runes-- {
			_, size := utf8.DecodeRuneInString(o.Written[at:])
			at += size
		}
		return utf8.RuneCountInString(o.Shown[:move(at)]) + runes
	}
}

// SetInt changes the number under a key, which may be missing if it is zero.
func SetInt(patch *rawjson.Patch, object rawjson.Value, key string, n int) {
	if object.Get(key).Int() != n {
		patch.Set(object, key, strconv.Itoa(n))
	}
}
