package bpe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// BuildIndex returns the tables that count with a vocabulary, which is in the
// form that [Ranked] reads. It fails if counting with them would not be exact.
func BuildIndex(vocabulary string) ([]byte, error) {
	if len(vocabulary) > offsetMask {
		return nil, fmt.Errorf("the vocabulary has %d bytes, over the limit of %d", len(vocabulary), offsetMask)
	}
	ranks := map[string]uint32{}
	for rank, token := range Ranked(vocabulary) {
		if rank >= noToken {
			return nil, fmt.Errorf("rank %d is over the limit of %d", rank, noToken-1)
		}
		ranks[token] = uint32(rank)
	}

	var data []byte
	for b := range 1 << 8 {
		rank := rankOf(ranks, string([]byte{byte(b)}))
		if rank == noToken {
			return nil, fmt.Errorf("byte %#02x is not a token", b)
		}
		data = binary.LittleEndian.AppendUint32(data, rank)
	}
	for pair := range 1 << 16 {
		data = binary.LittleEndian.AppendUint32(data, rankOf(ranks, string([]byte{byte(pair >> 8), byte(pair)})))
	}

	var whole, merges []entry
	var pairs []merge
	tokenBytes := 0
	for rank, token := range Ranked(vocabulary) {
		offset := rank + tokenBytes // Each earlier rank has a length byte.
		tokenBytes += len(token)
		if len(token) == 1 {
			continue
		}
		key := wholeKey(token)
		slot := key
		if len(token) > maxPacked {
			slot = key&^offsetMask | uint64(offset)
		}
		whole = append(whole, entry{key, slot})

		left, right, ok := lastMerge(ranks, token)
		if !ok {
			return nil, fmt.Errorf("merging the bytes of token %q does not make it", token)
		}
		if uint32(rank) < max(ranks[left], ranks[right]) {
			return nil, fmt.Errorf("token %q ranks before a token that it is made from", token)
		}
		pairs = append(pairs, merge{left, right, uint32(rank)})
		key = pairKey(ranks[left], ranks[right])
		merges = append(merges, entry{key, key<<rankBits | uint64(rank)})
	}
	data = appendCharacters(data, ranks, pairs)
	// An empty slot must match no key: no piece has length 0, no token rank noToken.
	data, err := appendHashTable(data, whole, 0)
	if err != nil {
		return nil, err
	}
	return appendHashTable(data, merges, math.MaxUint64)
}

func rankOf(ranks map[string]uint32, token string) uint32 {
	if rank, ok := ranks[token]; ok {
		return rank
	}
	return noToken
}

// lastMerge returns the two tokens that token is made from. Its bytes merge in
// the same order wherever they stand, so no other pair ever makes it.
func lastMerge(ranks map[string]uint32, token string) (left, right string, ok bool) {
	cuts := make([]int, len(token)+1)
	for i := range cuts {
		cuts[i] = i
	}
	for len(cuts) > 3 {
		best, at := uint32(noToken), 0
		for i := 1; i+1 < len(cuts); i++ {
			if rank := rankOf(ranks, token[cuts[i-1]:cuts[i+1]]); rank < best {
				best, at = rank, i
			}
		}
		if best == noToken {
			return "", "", false
		}
		cuts = slices.Delete(cuts, at, at+1)
	}
	return token[:cuts[1]], token[cuts[1]:], true
}

// merge is the two tokens that make the token of this rank.
type merge struct {
	left, right string
	rank        uint32
}

// appendCharacters adds the table that characterAt reads.
func appendCharacters(data []byte, ranks map[string]uint32, merges []merge) []byte {
	byLeft, byRight := map[string][]merge{}, map[string][]merge{}
	for _, m := range merges {
		if utf8.RuneStart(m.right[0]) { // It joins one character to another.
			byLeft[m.left] = append(byLeft[m.left], m)
			byRight[m.right] = append(byRight[m.right], m)
		}
	}
	for r := range rune(tabledCharacters) {
		character := string(r)
		rank := rankOf(ranks, character)
		entry := rank
		for cut := 1; cut < len(character) && rank != noToken; cut++ {
			for _, m := range byRight[character[:cut]] {
				if m.rank < rank {
					entry |= rivalBefore(m.left[len(m.left)-1])
				}
			}
			for _, m := range byLeft[character[cut:]] {
				if m.rank < rank {
					entry |= rivalAfter(m.right[0])
				}
			}
		}
		data = binary.LittleEndian.AppendUint32(data, entry)
	}
	return data
}

// BuildClasses packs the class of every character into the splitter's table.
func BuildClasses(classOf func(rune) Class) ([]byte, error) {
	table := make([]byte, blockCount)
	numbers := map[[blockSize]byte]byte{}
	for i := range blockCount {
		var block [blockSize]byte
		for j := range block {
			block[j] = byte(classOf(rune(i*blockSize + j)))
		}
		if _, seen := numbers[block]; !seen {
			if len(numbers) > math.MaxUint8 {
				return nil, errors.New("too many distinct blocks of characters to number in a byte")
			}
			numbers[block] = byte(len(numbers))
			table = append(table, block[:]...)
		}
		table[i] = numbers[block]
	}
	return table, nil
}
