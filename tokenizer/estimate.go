package tokenizer

import (
	"math"
	"unicode/utf8"

	"github.com/winnow/winnow/internal/count/bpe"
)

// estimator stands in for a tokenizer that is not public. A public one supplies
// what no rule can, such as which words are rare, and the estimator adds the
// places where the two are known to split differently.
type estimator struct {
	base *Encoding
	habits
}

// The traits of a text on which tokenizers disagree.
const (
	letters       = iota // ASCII letters
	lateLetters          // those after a word's seventh
	humps                // a capital after a small letter, as in camelCase
	capitals             // a capital after a capital
	symbolRuns           // runs of ASCII punctuation
	symbolWords          // a word straight after punctuation
	symbolLines          // a line that ends in punctuation
	groupedDigits        // digits that OpenAI's encodings join to the one before
	paddedNumbers        // a number after two or more spaces
	kana                 // Japanese syllables, and the punctuation that goes with them
	traitCount
)

// traits are how many of each a text has, and habits how many tokens each one adds.
type (
	traits [traitCount]int
	habits [traitCount]float64
)

var (
	// Claude's are fitted to reported usage. From 4.7 on, it cuts words into smaller pieces.
	earlyClaudeHabits = habits{lateLetters: 0.08, humps: 0.51, capitals: 0.07, symbolRuns: 0.14, symbolWords: 0.36, symbolLines: 0.74, paddedNumbers: -0.8}
	claudeHabits      = habits{letters: 0.09, lateLetters: 0.08, humps: 0.51, capitals: 0.4, symbolRuns: 0.14, symbolWords: 0.36, symbolLines: 0.74, paddedNumbers: -0.8}
	// Gemini's are fitted to Gemma 3's tokenizer, which is close kin.
	geminiHabits = habits{symbolWords: 0.19, symbolLines: 1.67, groupedDigits: 0.93, paddedNumbers: -1, kana: -0.18}
	// A model of no known family gets the dearer habit of each kind.
	dearestHabits = habits{lateLetters: 0.08, humps: 0.5, capitals: 0.07, symbolWords: 0.3, symbolLines: 1, groupedDigits: 1}
)

func (e estimator) Count(text string) int {
	base, extra := e.base.Count(text), 0.0
	for trait, n := range traitsOf(text) {
		extra += e.habits[trait] * float64(n)
	}
	return base + max(int(math.Round(extra)), -base/3)
}

// unknownText errs high: it is never below either of OpenAI's encodings.
type unknownText struct{}

func (unknownText) Count(text string) int {
	return max(estimator{CL100K(), dearestHabits}.Count(text), O200K().Count(text))
}

// classOfByte is no class for a tab or another control, or beyond ASCII.
func classOfByte(b byte) bpe.Class {
	if ' ' <= b && b < utf8.RuneSelf || b == '\n' || b == '\r' {
		return bpe.ClassOf(rune(b))
	}
	return 0
}

func traitsOf(text string) (n traits) {
	const kanaLead = 0xE3 // the first byte of U+3000 to U+3FFF

	last, run, word := bpe.Class(0), 0, 0 // run is of one class; word is of letters
	for i := range len(text) {
		class := classOfByte(text[i])
		if class == bpe.Lower || class == bpe.Upper {
			n[letters]++
			if word++; word > 7 {
				n[lateLetters]++
			}
		} else {
			word = 0
			if text[i] == kanaLead {
				n[kana]++
			}
		}
		if class == last {
			if class == bpe.Upper {
				n[capitals]++
			} else if class == bpe.Number && run%3 != 0 {
				n[groupedDigits]++
			}
			run++
			continue
		}
		switch {
		case class == bpe.Symbol:
			n[symbolRuns]++
		case last == bpe.Symbol && word > 0:
			n[symbolWords]++
		case last == bpe.Symbol && class == bpe.Newline:
			n[symbolLines]++
		case last == bpe.Lower && class == bpe.Upper:
			n[humps]++
		case last == bpe.Space && class == bpe.Number && run > 1:
			n[paddedNumbers]++
		}
		last, run = class, 1
	}
	return n
}
