package record

import (
	"iter"
	"slices"
	"strings"
)

// haystack is a text that is asked about thousands of values. Each is looked for
// only where its rarest word is.
type haystack struct {
	text strings.Builder

	// words holds where each word starts.
	words map[string][]int
}

func newHaystack(text string) *haystack {
	h := &haystack{words: make(map[string][]int, len(text)/32)}
	h.add(text)
	return h
}

func (h *haystack) add(text string) {
	for at, w := range words(text) {
		h.words[w] = append(h.words[w], h.text.Len()+at)
	}
	h.text.WriteString(text)
}

func (h *haystack) has(value string) bool {
	var places []int
	offset, text := 0, h.text.String()
	for at, w := range words(value) {
		found := h.words[w]
		if len(found) == 0 {
			return false
		}
		if places == nil || len(found) < len(places) {
			places, offset = found, at
		}
	}
	if places == nil {
		return holds(text, value)
	}
	return len(h.words[value]) > 0 || slices.ContainsFunc(places, func(at int) bool {
		return at >= offset && holdsAt(text, value, at-offset)
	})
}

// words yields the runs of word bytes, by where they start. The letter of an escape
// such as \n, which arguments are full of, starts none.
func words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); i++ {
			start := i
			for i < len(text) && isWordByte(text[i]) {
				i++
			}
			if i > start && !yield(start, text[start:i]) {
				return
			}
			if i+1 < len(text) && text[i] == '\\' && strings.IndexByte("nrt", text[i+1]) >= 0 {
				i++
			}
		}
	}
}

// holds reports whether text has value, and not just as part of a longer word.
func holds(text, value string) bool {
	for from := 0; ; {
		i := strings.Index(text[from:], value)
		if i < 0 {
			return false
		}
		if holdsAt(text, value, from+i) {
			return true
		}
		from += i + 1
	}
}

func holdsAt(text, value string, start int) bool {
	end := start + len(value)
	afterEscape := start > 1 && text[start-2] == '\\'
	return strings.HasPrefix(text[start:], value) &&
		(start == 0 || afterEscape || !isWordByte(text[start-1])) && (end == len(text) || !isWordByte(text[end]))
}
