// Package bpe counts byte-pair-encoded tokens exactly as OpenAI's tiktoken
// does, from tables that are read where they lie in the program's image.
//
// Text is split into pieces, such as a word with the space before it. Most
// pieces are one token, which one look-up shows. The rest start as single
// bytes, and the neighbours that make the lowest-ranked token are merged, the
// leftmost first, until no two make a token.
//
// [BuildIndex] makes the tables, for the generator.
package bpe

import "unicode/utf8"

// Encoding is a vocabulary and a way to split text.
//
// It points at its strings so that the compiler can lay one out with no code to
// run at start-up, which lets the linker drop an encoding that is not used.
type Encoding struct {
	Tokens  *string // see [Ranked]
	Index   *string // made from Tokens by [BuildIndex]
	Pattern Pattern
}

// Count returns the number of tokens in text, taking each byte that is not
// valid UTF-8 as U+FFFD.
func (e *Encoding) Count(text string) int {
	const short = 64 // bytes. Most pieces are shorter, and more scratch would cost every call.
	var x index
	x.open(*e.Tokens, *e.Index)
	s := scratch{make([]part, short), make([]uint64, 2*short)}
	valid := utf8.ValidString(text)
	count := 0
	for start := 0; start < len(text); {
		end := e.Pattern.pieceEnd(text, start)
		switch piece := text[start:end]; {
		case len(piece) > short, !valid && !utf8.ValidString(piece):
			count += x.countLong(piece)
		case len(piece) == 1:
			count++
		case len(piece) <= maxPacked && start+8 <= len(text):
			// The commonest case of isToken, with the key read in one load.
			if key := packWord(load64(text, start), len(piece)); x.whole.slot(x.whole.bucket(key), key) == key {
				count++
			} else {
				count += x.merge([]byte(piece), s, 2)
			}
		case x.isToken(piece):
			count++
		default:
			count += x.merge([]byte(piece), s, 2)
		}
		start = end
	}
	return count
}
