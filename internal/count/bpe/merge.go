package bpe

import "unicode/utf8"

// part is a token within a piece that is being merged.
type part struct {
	rank           uint32
	start          int32 // its first byte
	previous, next int32 // its neighbours among the parts
}

// scratch is the space for merging as many bytes as it has parts.
type scratch struct {
	parts []part
	// tree is a tournament: a leaf for each part, and each node above the lesser
	// of its two children. A leaf is the rank of the token made with the next
	// part, and then the position, so that tree[1] is the merge to make.
	tree []uint64
}

// merge returns the number of tokens in text, and leaves them in s.parts as a
// list that starts at the first. If they are known to be no fewer than fewest, it
// saves making a last merge that leaves so many.
func (x *index) merge(text []byte, s scratch, fewest int) int {
	size := int32(0)
	for i := 0; i < len(text); size++ {
		rank, length := x.byteRank(text[i]), 1
		if text[i] >= utf8.RuneSelf {
			rank, length = x.characterAt(text, i)
		}
		s.parts[size] = part{rank, int32(i), size - 1, size + 1}
		i += length
	}
	parts, tree := s.parts[:size], s.tree[:2*size]
	for i := range size - 1 {
		if left, right := parts[i].rank, parts[i+1].rank; left|right < byteTokens {
			tree[size+i] = leaf(x.bytePairRank(left, right), i)
		} else {
			tree[size+i] = leaf(x.merged(left, right), i)
		}
	}
	tree[2*size-1] = leaf(noToken, size-1)
	for node := size - 1; node > 0; node-- {
		tree[node] = min(tree[2*node], tree[2*node+1])
	}
	for count := len(parts); ; count-- {
		at, rank := int32(tree[1]), uint32(tree[1]>>32)
		if rank == noToken {
			return count
		} else if count-1 == fewest {
			return fewest
		}
		previous, absorbed := parts[at].previous, parts[at].next
		next := parts[absorbed].next
		parts[at].rank, parts[at].next = rank, next
		withNext := uint32(noToken)
		if next < size {
			parts[next].previous = at
			withNext = x.merged(rank, parts[next].rank)
		}
		if previous >= 0 {
			setLeaf(tree, previous, x.merged(parts[previous].rank, rank))
		}
		setLeaf(tree, absorbed, noToken)
		setLeaf(tree, at, withNext)
	}
}

func leaf(rank uint32, at int32) uint64 { return uint64(rank)<<32 | uint64(at) }

// setLeaf replays the tournament upwards for as long as the winner changes.
func setLeaf(tree []uint64, at int32, rank uint32) {
	least := leaf(rank, at)
	for node := uint(len(tree)/2) + uint(at); node > 0 && tree[node] != least; node /= 2 {
		tree[node] = least
		least = min(least, tree[node^1])
	}
}

// countLong merges a piece of any length, valid UTF-8 or not.
func (x *index) countLong(piece string) int {
	const size = 1024
	if count, ok := x.countSliding(piece, make([]byte, 0, size), scratch{make([]part, size), make([]uint64, 2*size)}); ok {
		return count
	}
	// No text is known for which the window is too small, but the count does not rest on that.
	whole := []byte(string([]rune(piece)))
	return x.merge(whole, scratch{make([]part, len(whole)), make([]uint64, 2*len(whole))}, 0)
}

// countSliding merges a piece one window at a time, with U+FFFD for each invalid byte.
//
// A row of tokens is the encoding of its text exactly when each two neighbours
// are the encoding of theirs. So two encodings that overlap by one token join
// into the encoding of the whole. Each window therefore starts on a token of
// the one before, far enough from that one's end to be unaffected by the cut.
// If that token comes out differently, the count is abandoned.
func (x *index) countSliding(piece string, window []byte, s scratch) (count int, ok bool) {
	overlap := part{rank: noToken}
	for {
		for piece != "" && len(window)+utf8.UTFMax <= cap(window) {
			r, size := utf8.DecodeRuneInString(piece)
			window, piece = utf8.AppendRune(window, r), piece[size:]
		}
		tokens := x.merge(window, s, 0)
		if overlap.rank != noToken && overlap.rank != s.parts[0].rank {
			return 0, false
		}
		if piece == "" {
			return count + tokens, true
		}
		for overlap = s.parts[0]; tokens > 1 && int(s.parts[overlap.next].start) < len(window)*3/4; tokens-- {
			overlap = s.parts[overlap.next]
			count++
		}
		if overlap.start == 0 {
			return 0, false
		}
		window = window[:copy(window, window[overlap.start:])]
	}
}
