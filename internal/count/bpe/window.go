package bpe

import "unicode/utf8"

// stackWindow is how many bytes of a long piece are merged at a time.
const stackWindow = 1024

// window is the scratch space for merging part of a piece.
type window struct {
	text []byte
	// parts is indexed by where a token starts.
	parts []part
	// tree is a tournament: a leaf for each byte, and each node above the lesser
	// of its two children. A leaf is the rank of the token made with the next
	// one, and then the position, so that tree[1] is the merge to make.
	tree []uint64
}

type part struct {
	rank           uint32
	previous, next int32
}

func newWindow(size int) window {
	return window{make([]byte, 0, size), make([]part, size), make([]uint64, 2*size)}
}

// countLong merges a piece of any length, valid UTF-8 or not.
func (x *index) countLong(piece string) int {
	var (
		text  [stackWindow]byte
		parts [stackWindow]part
		tree  [2 * stackWindow]uint64
	)
	return x.countGrowing(piece, window{text[:0], parts[:], tree[:]})
}

// countGrowing starts again with a larger window while w proves too small.
// No text is known for which stackWindow is, but the count does not rest on that.
func (x *index) countGrowing(piece string, w window) int {
	for {
		if count, ok := x.countSliding(piece, w); ok {
			return count
		}
		w = newWindow(2 * cap(w.text))
	}
}

// countSliding merges a piece one window at a time.
//
// A row of tokens is the encoding of its text exactly when each two neighbours
// are the encoding of theirs. So two encodings that overlap by one token join
// into the encoding of the whole. Each window therefore starts on a token of
// the one before, far enough from that one's end to be unaffected by the cut.
// If that token comes out differently, the count is abandoned.
func (x *index) countSliding(piece string, w window) (count int, ok bool) {
	overlap := uint32(noToken)
	for {
		w.text, piece = fill(w.text, piece)
		tokens := x.mergeWindow(&w)
		if overlap != noToken && overlap != w.parts[0].rank {
			return 0, false
		}
		if piece == "" {
			return count + tokens, true
		}
		start, settled := int32(0), int32(len(w.text)*3/4)
		for w.parts[start].next <= settled {
			start = w.parts[start].next
			count++
		}
		if start == 0 || w.parts[start].previous == 0 {
			return 0, false
		}
		start = w.parts[start].previous
		count--
		overlap = w.parts[start].rank
		w.text = w.text[:copy(w.text, w.text[start:])]
	}
}

// fill moves whole characters from piece to the spare capacity of text, writing
// U+FFFD for each invalid byte.
func fill(text []byte, piece string) (filled []byte, rest string) {
	for piece != "" && len(text)+utf8.UTFMax <= cap(text) {
		r, size := utf8.DecodeRuneInString(piece)
		text = text[:len(text)+utf8.EncodeRune(text[len(text):cap(text)], r)]
		piece = piece[size:]
	}
	return text, piece
}

// mergeWindow merges w.text into w.parts and returns the number of tokens.
func (x *index) mergeWindow(w *window) int {
	text, size := w.text, int32(len(w.text))
	parts, tree := w.parts[:size], w.tree[:2*size]
	for i := range size {
		parts[i] = part{x.byteRank(text[i]), i - 1, i + 1}
		rank := uint32(noToken)
		if i+1 < size {
			rank = x.bytePairRank(text[i], text[i+1])
		}
		tree[size+i] = uint64(rank)<<32 | uint64(i)
	}
	for node := size - 1; node > 0; node-- {
		tree[node] = min(tree[2*node], tree[2*node+1])
	}

	for count := len(text); ; count-- {
		at, rank := int32(tree[1]), uint32(tree[1]>>32)
		if rank == noToken {
			return count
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

// setLeaf replays the tournament upwards for as long as the winner changes.
func setLeaf(tree []uint64, at int32, rank uint32) {
	least := uint64(rank)<<32 | uint64(at)
	node := uint(len(tree)/2) + uint(at)
	for ; node > 0 && tree[node] != least; node /= 2 {
		tree[node] = least
		least = min(least, tree[node^1])
	}
}
