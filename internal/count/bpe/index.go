package bpe

import (
	"encoding/binary"
	"iter"
	"unicode/utf8"
)

// A token is known by its rank, which is also its place in the order of merges.
const (
	rankBits   = 18
	noToken    = 1<<rankBits - 1 // ranks after every token
	byteTokens = 1 << 8          // The single bytes rank first.
)

// Ranked yields the tokens of a vocabulary with their ranks. A vocabulary lists
// its tokens in rank order, a length byte before each; 0 marks an unused rank.
func Ranked(vocabulary string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rank, rest := 0, vocabulary; rest != ""; rank++ {
			end := 1 + int(rest[0])
			if end > 1 && !yield(rank, rest[1:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// index is a view of the tables made by [BuildIndex], which lie in the order of
// these fields. Numbers are little-endian.
type index struct {
	byteRanks     string    // a uint32 for each byte
	bytePairRanks string    // a uint32 for each two bytes' ranks: the first merges, with no hashing
	characters    string    // a uint32 for each character up to U+FFFF; see characterAt
	whole         hashTable // which strings are tokens; see isToken
	merges        hashTable // pairKey and then the rank of the token that the pair makes

	tokens string
}

const (
	byteRanksSize     = 4 << 8
	bytePairRanksSize = 4 << 16
	tabledCharacters  = 1 << 16
	charactersSize    = 4 * tabledCharacters
)

func (x *index) open(tokens, data string) {
	x.tokens = tokens
	x.byteRanks, data = data[:byteRanksSize], data[byteRanksSize:]
	x.bytePairRanks, data = data[:bytePairRanksSize], data[bytePairRanksSize:]
	x.characters, data = data[:charactersSize], data[charactersSize:]
	x.merges.open(x.whole.open(data))
}

func (x *index) byteRank(b byte) uint32 { return load32(x.byteRanks, 4*int(b)) }

func (x *index) bytePairRank(left, right uint32) uint32 {
	return load32(x.bytePairRanks, 4*int(left<<8|right))
}

func pairKey(left, right uint32) uint64 { return uint64(left)<<rankBits | uint64(right) }

// merged returns the token that left and right make, or noToken.
func (x *index) merged(left, right uint32) uint32 {
	key := pairKey(left, right)
	bucket := x.merges.bucket(key)
	if !mayHold(bucket, key) {
		return noToken
	}
	// A slot with another key keeps high bits, which makes it more than noToken.
	return uint32(min(x.merges.slot(bucket, key)^key<<rankBits, noToken))
}

// A token of up to maxPacked bytes is its own key and its own slot. The slot of
// a longer one is its key with the token's offset in the low bits.
const (
	maxPacked  = 7
	offsetBits = 24
	offsetMask = 1<<offsetBits - 1
)

// packWord keeps the first size bytes of word and puts size in the top byte.
func packWord(word uint64, size int) uint64 {
	return word&(1<<(8*uint(size)&63)-1) | uint64(size)<<56
}

func wholeKey(piece string) uint64 {
	if len(piece) <= maxPacked {
		var word [8]byte
		copy(word[:], piece)
		return packWord(binary.LittleEndian.Uint64(word[:]), len(piece))
	}
	hash := uint64(len(piece)) * multiplier
	for i := 0; i+8 < len(piece); i += 8 {
		hash = (hash ^ load64(piece, i)) * multiplier
		hash ^= hash >> 32
	}
	return (hash^load64(piece, len(piece)-8))*multiplier | 1<<63 // No packed key has the top bit.
}

func (x *index) isToken(piece string) bool {
	key := wholeKey(piece)
	bucket := x.whole.bucket(key)
	if !mayHold(bucket, key) {
		return false
	}
	slot := x.whole.slot(bucket, key)
	if len(piece) <= maxPacked || slot>>offsetBits != key>>offsetBits {
		return slot == key
	}
	entry := x.tokens[slot&offsetMask:]
	return entry[1:1+int(entry[0])] == piece
}

// Merges come in rank order, as BuildIndex checks. So the bytes of a character
// that is a token are sure to make it, unless a merge of lower rank can join
// some of them to a neighbour: a rival. A character's entry in the index is its
// rank and, above that, a bit for each kind of byte that may mean a rival.
// Kinds are coarse, since a false alarm only costs time.
func rivalBefore(b byte) uint32 { return 1 << (rankBits + b/utf8.RuneSelf) }
func rivalAfter(b byte) uint32  { return 1 << (rankBits + 2 + b%12) }

// characterAt returns the token that the character at text[i] is sure to become,
// which halves the time for Chinese, or else the token of that one byte.
func (x *index) characterAt(text []byte, i int) (rank uint32, size int) {
	if r, size := utf8.DecodeRune(text[i:]); size > 1 && r < tabledCharacters {
		var neighbors uint32
		if i > 0 {
			neighbors = rivalBefore(text[i-1])
		}
		if i+size < len(text) {
			neighbors |= rivalAfter(text[i+size])
		}
		if entry := load32(x.characters, 4*int(r)); entry != noToken && entry&neighbors == 0 {
			return entry & noToken, size
		}
	}
	return x.byteRank(text[i]), 1
}
