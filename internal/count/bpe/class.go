package bpe

import (
	_ "embed"
	"unicode/utf8"
)

// Class is what the splitter needs to know of a character. Each character has
// one class; several or-ed together make a set.
type Class uint8

// The classes, with the Unicode properties that they stand for.
const (
	Upper    Class = 1 << iota // Lu, Lt
	Lower                      // Ll
	Caseless                   // Lm, Lo
	Mark                       // M
	Number                     // N
	Newline                    // CR, LF
	Space                      // any other White_Space
	Symbol                     // all the rest, unassigned included
)

const (
	letter      = Upper | Lower | Caseless
	whitespace  = Newline | Space
	punctuation = Symbol | Mark
)

// classes is from Unicode 16, the version that tiktoken uses. Package unicode will
// not do, as its version changes with Go's. It starts with a block number for each
// 256 characters, and the distinct blocks follow, the one that holds ASCII first.
//
//go:embed tables/unicode16.classes
var classes string

const (
	blockSize  = 256
	blockCount = (int(utf8.MaxRune) + 1) / blockSize
)

// ClassOf returns the class of r in Unicode 16.
func ClassOf(r rune) Class {
	block := int(classes[uint32(r)/blockSize])
	return Class(classes[blockCount+block*blockSize+int(uint32(r)%blockSize)])
}

// classAt returns the class of the character at text[i] and where it ends.
// At the end of text the class is 0, which is in no set.
func classAt(text string, i int) (Class, int) {
	if i >= len(text) {
		return 0, i
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return ClassOf(r), i + size
}

// asciiClass is ClassOf for a byte below [utf8.RuneSelf].
func asciiClass(b byte) Class { return Class(classes[blockCount+int(b)]) }

// skip returns the end of the run of characters in set that starts at text[i].
func skip(text string, i int, set Class) int {
	for n, r := range text[i:] {
		if ClassOf(r)&set == 0 {
			return i + n
		}
	}
	return len(text)
}
