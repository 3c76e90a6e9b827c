package search

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestTerm keeps encoded blobs out of the index.
const longestTerm = 64

// Terms returns the terms that a text is searched by, in order.
func Terms(text string) (found []string) {
	terms(text, func(term string, _ int) { found = append(found, term) })
	return found
}

// terms yields the search terms of text and where each starts: words stemmed,
// identifiers whole and in their pieces, and scripts without spaces in pairs of
// characters.
func terms(text string, yield func(term string, at int)) {
	start, previous := -1, -1
	for i, r := range text {
		unspaced := r >= utf8.RuneSelf && isUnspaced(r)
		inWord := !unspaced && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
		if inWord && start < 0 {
			start = i
		} else if !inWord && start >= 0 {
			wordTerms(text[start:i], start, yield)
			start = -1
		}
		if !unspaced {
			previous = -1
			continue
		}
		end := i + utf8.RuneLen(r)
		if unicode.Is(unicode.Han, r) {
			yield(text[i:end], i)
		}
		if previous >= 0 {
			yield(text[previous:end], previous)
		}
		previous = i
	}
	if start >= 0 {
		wordTerms(text[start:], start, yield)
	}
}

// isUnspaced includes Hangul, whose words carry their particles.
func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || r == 'ー'
}

func wordTerms(word string, at int, yield func(string, int)) {
	if len(word) > longestTerm {
		return
	}
	emit := func(piece string) {
		piece = strings.ToLower(piece)
		if piece != "" && !isStopWord(piece) {
			yield(stem(piece), at)
		}
	}
	emit(word)
	from := 0
	for i := 1; i < len(word); i++ {
		switch {
		case word[i] == '_':
			emit(word[from:i])
			from = i + 1
		case word[i] >= 'A' && word[i] <= 'Z' && word[i-1] >= 'a' && word[i-1] <= 'z':
			emit(word[from:i])
			from = i
		}
	}
	if from > 0 {
		emit(word[from:])
	}
}

// stem folds the common English endings. It need not give a real word.
func stem(word string) string {
	if strings.ContainsAny(word, "0123456789_") {
		return word
	}
	trim := func(least int, endings ...string) {
		for _, ending := range endings {
			if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= least {
				word = rest
				return
			}
		}
	}
	if !strings.HasSuffix(word, "ss") {
		trim(3, "s")
	}
	trim(3, "ing", "ed")
	trim(4, "ation", "ion", "ment", "ness", "ful", "ly", "er", "al")
	trim(3, "ie", "e", "y", "i")
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] < utf8.RuneSelf {
		word = word[:n-1]
	}
	return word
}

func isStopWord(word string) bool {
	switch word {
	case "a", "about", "after", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by",
		"can", "could", "d", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her", "him", "his",
		"how", "i", "if", "in", "into", "is", "it", "its", "just", "ll", "m", "me", "my", "no", "not", "now", "of",
		"ok", "okay", "on", "or", "our", "please", "re", "s", "she", "should", "so", "some", "t", "than", "thanks",
		"that", "the", "their", "them", "then", "there", "these", "they", "this", "those", "to", "us", "ve", "was",
		"we", "were", "what", "when", "where", "which", "who", "why", "will", "with", "would", "yes", "you", "your":
		return true
	}
	return false
}
