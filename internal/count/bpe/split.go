package bpe

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Pattern names one of tiktoken's regular expressions for splitting text. The
// functions here match as those do, and each quotes the part it stands for.
type Pattern uint8

// The two patterns differ in what a word is, and in what may follow punctuation.
const (
	O200K Pattern = iota
	CL100K
)

// pieceEnd returns the end of the piece that starts at text[start].
func (p Pattern) pieceEnd(text string, start int) int {
	var first, second Class
	var next int
	if start+9 <= len(text) && text[start]|text[start+1] < utf8.RuneSelf {
		first, second, next = asciiClass(text[start]), asciiClass(text[start+1]), start+1
		// The commonest piece is a short ASCII word: one capital or space, perhaps,
		// and then small letters.
		if second == Lower && first&(Number|Newline) == 0 && text[start] != '\'' {
			end := next + smallLetters(load64(text, next))
			if end < len(text) && p.endsWord(text[end]) {
				return end
			}
			return p.wordRestEnd(text, end)
		}
	} else {
		first, next = classAt(text, start)
		second, _ = classAt(text, next)
	}
	word := letter
	if p == O200K {
		word |= Mark
	} else if text[start] == '\'' {
		if end := contractionEnd(text, start); end > start {
			return end
		}
	}
	switch {
	case first&word != 0:
		return p.wordEnd(text, start)
	case first == Number:
		return numberEnd(text, next)
	case first != Newline && second&word != 0: // [^\r\n\p{L}\p{N}]? before a word
		return p.wordEnd(text, next)
	case first&punctuation != 0, text[start] == ' ' && second&punctuation != 0:
		return p.punctuationEnd(text, next)
	case second&whitespace == 0:
		return next
	}
	return whitespaceEnd(text, start)
}

// smallLetters counts the bytes from a to z at the start of eight.
func smallLetters(eight uint64) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// A byte's high bit is set by the first sum from 'a' on, and by the second
	// after 'z'. Only a byte that ends the count can carry into the next.
	fromA, afterZ := eight+ones*(0x80-'a'), eight+ones*(0x7f-'z')
	return bits.TrailingZeros64((^fromA|afterZ|eight)&highs) / 8
}

// endsWord reports whether b is sure to end a run of small letters.
func (p Pattern) endsWord(b byte) bool {
	return b < utf8.RuneSelf && b != '\'' && b-'a' >= 26 && (p == O200K || b-'A' >= 26)
}

// wordEnd matches \p{L}+ for cl100k. For o200k, where a capital after a small
// letter starts a new word, it matches
//
//	[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+ or else
//	[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*
//
// and then a contraction, if there is one.
func (p Pattern) wordEnd(text string, i int) int {
	if p == CL100K {
		return skip(text, i, letter)
	}
	afterCaseless := 0
	for {
		i = skip(text, i, Upper)
		end := skip(text, i, Caseless|Mark)
		if end == i {
			break
		}
		i, afterCaseless = end, end
	}
	if afterCaseless > 0 {
		// With no small letter to come, the first form gives back the last capitals.
		if class, _ := classAt(text, i); class != Lower {
			return contractionEnd(text, afterCaseless)
		}
	}
	return p.wordRestEnd(text, i)
}

// wordRestEnd finishes a word from its first small letter on.
func (p Pattern) wordRestEnd(text string, i int) int {
	if p == CL100K {
		return skip(text, i, letter)
	}
	return contractionEnd(text, skip(text, i, Lower|Caseless|Mark))
}

// contractionEnd matches (?i:'s|'t|'re|'ve|'m|'ll|'d)?.
func contractionEnd(text string, i int) int {
	if rest, ok := strings.CutPrefix(text[i:], "'"); ok {
		for _, ending := range [...]string{"s", "t", "re", "ve", "m", "ll", "d", "ſ"} { // The long s folds to s.
			if len(rest) >= len(ending) && strings.EqualFold(rest[:len(ending)], ending) {
				return i + 1 + len(ending)
			}
		}
	}
	return i
}

// numberEnd matches the rest of \p{N}{1,3}.
func numberEnd(text string, i int) int {
	for range 2 {
		if class, next := classAt(text, i); class == Number {
			i = next
		}
	}
	return i
}

// punctuationEnd matches the rest of " ?[^\s\p{L}\p{N}]+[\r\n]*". For o200k,
// slashes may be among the line ends.
func (p Pattern) punctuationEnd(text string, i int) int {
	i = skip(text, i, punctuation)
	for i < len(text) && (text[i] == '\n' || text[i] == '\r' || text[i] == '/' && p == O200K) {
		i++
	}
	return i
}

// whitespaceEnd matches \s*[\r\n]+|\s+(?!\S)|\s+ on a run of two or more: up to
// its last line end if it has one, or else all but the space that the next
// piece may start with.
func whitespaceEnd(text string, start int) int {
	end := skip(text, start, whitespace)
	if last := strings.LastIndexAny(text[start:end], "\r\n"); last >= 0 {
		return start + last + 1
	}
	if end == len(text) {
		return end
	}
	_, size := utf8.DecodeLastRuneInString(text[:end])
	return end - size
}
