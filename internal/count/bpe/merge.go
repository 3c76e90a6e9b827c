package bpe

import (
	"math/bits"
	"unicode/utf8"
)

// maxParts is how many parts a short piece may start as: one for each bit of a
// uint64.
const (
	positionBits = 6
	maxParts     = 1 << positionBits
)

// A candidate is the rank of the token that a part makes with the next, and
// then the part's position, so that the least candidate is the merge to make.
const noCandidate = noToken << positionBits

// countMerged returns the number of tokens in a piece of valid UTF-8 that is
// not a token itself. If the piece is short, it finds each merge by a scan.
func (x *index) countMerged(piece string) int {
	var ranks, candidates [maxParts]uint32
	parts := x.firstParts(piece, &ranks, &candidates)
	if parts > maxParts {
		return x.countLong(piece)
	}
	remaining := ^uint64(0) >> (maxParts - parts)
	for count := parts; ; count-- {
		best := least(candidates[:parts-1])
		if best == noCandidate {
			return count
		}
		if count == 3 {
			return 2 // The two that are left cannot merge, or the piece would be a token.
		}
		at, rank := best%maxParts, best>>positionBits
		before, after := remaining&(1<<at-1), remaining&(^uint64(1)<<at)
		absorbed := uint(bits.TrailingZeros64(after)) % maxParts
		remaining &^= 1 << absorbed
		ranks[at], candidates[at], candidates[absorbed] = rank, noCandidate, noCandidate
		if after &= after - 1; after != 0 {
			next := uint(bits.TrailingZeros64(after)) % maxParts
			candidates[at] = x.merged(rank, ranks[next])<<positionBits | at
		}
		if before != 0 {
			previous := uint32(bits.Len64(before)-1) % maxParts
			candidates[previous] = x.merged(ranks[previous], rank)<<positionBits | previous
		}
	}
}

// least is kept out of line so that it compiles to conditional moves. Where its
// result is seen to index an array, the compiler uses branches, which mispredict.
//
//go:noinline
func least(candidates []uint32) uint32 {
	best := uint32(noCandidate)
	for ; len(candidates) > 4; candidates = candidates[4:] {
		best = min(min(candidates[0], candidates[1]), min(candidates[2], candidates[3]), best)
	}
	for _, candidate := range candidates {
		best = min(best, candidate)
	}
	return best
}

// firstParts cuts piece into bytes, and into whole characters where merging is
// sure to make those. It returns how many, or stops at more than maxParts.
func (x *index) firstParts(piece string, ranks, candidates *[maxParts]uint32) int {
	// ASCII, which most pieces are, needs none of the care of the second loop.
	i := 0
	for ; i < len(piece) && i < maxParts && piece[i] < utf8.RuneSelf; i++ {
		ranks[i] = x.byteRank(piece[i])
		if i > 0 {
			candidates[i-1] = x.bytePairRank(piece[i-1], piece[i])<<positionBits | uint32(i-1)
		}
	}
	parts, afterByte := uint32(i), i > 0
	for ; i < len(piece); parts++ {
		if parts >= maxParts {
			return maxParts + 1
		}
		rank, size := x.byteRank(piece[i]), 1
		if piece[i] >= utf8.RuneSelf && utf8.RuneStart(piece[i]) {
			if whole, wholeSize := x.characterAt(piece, i); whole != noToken {
				rank, size = whole, wholeSize
			}
		}
		ranks[parts] = rank
		if previous := (parts - 1) % maxParts; afterByte && size == 1 {
			candidates[previous] = x.bytePairRank(piece[i-1], piece[i])<<positionBits | previous
		} else if parts > 0 {
			candidates[previous] = x.merged(ranks[previous], rank)<<positionBits | previous
		}
		i, afterByte = i+size, size == 1
	}
	return int(parts)
}

// Merges come in rank order, as BuildIndex checks. So the bytes of a character
// that is a token are sure to make it, unless a merge of lower rank can join
// some of them to a neighbour: a rival. A character's entry in the index is its
// rank and, above that, a bit for each kind of byte that may mean a rival.
// Kinds are coarse, since a false alarm only costs time.

func rivalBefore(b byte) uint32 { return 1 << (rankBits + b/utf8.RuneSelf) }
func rivalAfter(b byte) uint32  { return 1 << (rankBits + 2 + b%12) }

// characterAt returns the token that the character at piece[i] is sure to
// become, or noToken.
func (x *index) characterAt(piece string, i int) (rank uint32, size int) {
	r, size := utf8.DecodeRuneInString(piece[i:])
	if r >= tabledCharacters {
		return noToken, size
	}
	var neighbors uint32
	if i > 0 {
		neighbors = rivalBefore(piece[i-1])
	}
	if i+size < len(piece) {
		neighbors |= rivalAfter(piece[i+size])
	}
	entry := load32(x.characters, 4*int(r))
	if entry&neighbors != 0 {
		return noToken, size
	}
	return entry & noToken, size
}
