package bpe

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"
)

// BuildIndex returns the tables that count with a vocabulary, which is in the
// form that [Ranked] reads. It fails if counting with them would not be exact.
func BuildIndex(vocabulary string) ([]byte, error) {
	if len(vocabulary) > offsetMask {
		return nil, fmt.Errorf("the vocabulary has %d bytes, over the limit of %d", len(vocabulary), offsetMask)
	}
	known := ranks{}
	for rank, token := range Ranked(vocabulary) {
		if rank >= noToken {
			return nil, fmt.Errorf("rank %d is over the limit of %d", rank, noToken-1)
		}
		known[token] = uint32(rank)
	}
	byteRanks, bytePairRanks := make([]uint32, 1<<8), make([]uint32, 1<<16)
	for b := range byteRanks {
		if byteRanks[b] = known.of(string([]byte{byte(b)})); byteRanks[b] >= byteTokens {
			return nil, fmt.Errorf("byte %#02x is not a token that ranks among the first", b)
		}
	}
	for pair := range bytePairRanks {
		bytePairRanks[byteRanks[pair>>8]<<8|byteRanks[pair&0xff]] = known.of(string([]byte{byte(pair >> 8), byte(pair)}))
	}

	var whole, merges []entry
	joins := map[string][]string{} // the tokens that join one character to another, by each half
	tokenBytes := 0
	for rank, token := range Ranked(vocabulary) {
		offset := rank + tokenBytes // Each earlier rank has a length byte.
		if tokenBytes += len(token); len(token) == 1 {
			continue
		}
		key := wholeKey(token)
		whole = append(whole, entry{key, key})
		if len(token) > maxPacked {
			whole[len(whole)-1].slot = key&^offsetMask | uint64(offset)
		}
		left, right := known.lastMerge(token)
		if left == "" {
			return nil, fmt.Errorf("merging the bytes of token %q does not make it", token)
		}
		if uint32(rank) < max(known[left], known[right]) {
			return nil, fmt.Errorf("token %q ranks before a token that it is made from", token)
		}
		key = pairKey(known[left], known[right])
		merges = append(merges, entry{key, key<<rankBits | uint64(rank)})
		if utf8.RuneStart(right[0]) {
			joins[left], joins[right] = append(joins[left], token), append(joins[right], token)
		}
	}
	data, err := appendHashTable(appendNumbers(nil, byteRanks, bytePairRanks, known.characters(joins)), whole)
	if err != nil {
		return nil, err
	}
	return appendHashTable(data, merges)
}

func appendNumbers(data []byte, lists ...any) []byte {
	for _, numbers := range lists {
		data, _ = binary.Append(data, binary.LittleEndian, numbers) // It fails only on other types.
	}
	return data
}

type ranks map[string]uint32

func (known ranks) of(token string) uint32 {
	if rank, ok := known[token]; ok {
		return rank
	}
	return noToken
}

// lastMerge returns the two tokens that token is made from, if any. Its bytes merge in
// the same order wherever they stand, so no other pair ever makes it.
func (known ranks) lastMerge(token string) (left, right string) {
	cuts := make([]int, len(token)+1)
	for i := range cuts {
		cuts[i] = i
	}
	for len(cuts) > 3 {
		best, at := uint32(noToken), 0
		for i := 1; i+1 < len(cuts); i++ {
			if rank := known.of(token[cuts[i-1]:cuts[i+1]]); rank < best {
				best, at = rank, i
			}
		}
		if best == noToken {
			return "", ""
		}
		cuts = slices.Delete(cuts, at, at+1)
	}
	return token[:cuts[1]], token[cuts[1]:]
}

// characters returns the table that characterAt reads. A character's first bytes can
// only be the right half of a join, and its last bytes only the left.
func (known ranks) characters(joins map[string][]string) []uint32 {
	entries := make([]uint32, tabledCharacters)
	for r := range entries {
		character := string(rune(r))
		rank := known.of(character)
		entries[r] = rank
		for cut := 1; cut < len(character) && rank != noToken; cut++ {
			for _, token := range joins[character[:cut]] {
				if known[token] < rank {
					entries[r] |= rivalBefore(token[len(token)-cut-1])
				}
			}
			for _, token := range joins[character[cut:]] {
				if known[token] < rank {
					entries[r] |= rivalAfter(token[len(character)-cut])
				}
			}
		}
	}
	return entries
}
