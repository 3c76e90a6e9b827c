package summarize

import (
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
)

// maxWordBytes is how much a cut gives up to fall between words.
const maxWordBytes = 64

// longestPrefix returns whole runes from the start of text, within limit tokens.
func longestPrefix(text string, limit int, tok contextmgr.Tokenizer) string {
	return longest(clip.Head, text, limit, tok)
}

// longest searches upwards from limit bytes, so that its cost follows the size
// of the answer and not that of the text. It stops within 3% of the best.
func longest(cut func(text string, bytes int) string, text string, limit int, tok contextmgr.Tokenizer) string {
	if limit <= 0 {
		return ""
	}
	fits, over := 0, min(limit, len(text))
	for tok.Count(cut(text, over)) <= limit {
		if over == len(text) {
			return text
		}
		fits, over = over, min(2*over, len(text))
	}
	for over-fits > 1+fits/32 {
		if middle := (fits + over) / 2; tok.Count(cut(text, middle)) <= limit {
			fits = middle
		} else {
			over = middle
		}
	}
	return cut(text, fits)
}

// wholeWords drops a last word that may have been cut in two.
func wholeWords(prefix string) string {
	if i := strings.LastIndexAny(prefix, " \n"); i > 0 && len(prefix)-i <= maxWordBytes {
		return prefix[:i+1]
	}
	return prefix
}
