package bpe

import (
	"encoding/binary"
	"errors"
	"slices"
)

// hashTable is a perfect hash table: each key that it was built from has a slot
// to itself, so a look-up never probes. A key's hash picks a bucket, and the
// bucket's seed sends it on to a slot, which the caller checks.
//
// A bucket is a seed in its low half and a Bloom filter of its keys in its high
// half. The buckets fit in the processor's cache where the slots do not, so the
// filter makes most failing look-ups cheap.
type hashTable struct {
	slotCount uint64
	buckets   string // a uint32 each
	slots     string // a uint64 each
}

const (
	bucketBits  = 16
	bucketCount = 1 << bucketBits
	// multiplier is 2⁶⁴ divided by the golden ratio, which spreads keys well.
	multiplier = 0x9e3779b97f4a7c15

	// emptySlot matches no key: it has neither a piece's length nor a pair's ranks.
	emptySlot = 1<<63 - 1
)

func (t *hashTable) open(data string) (rest string) {
	t.slotCount, data = load64(data, 0), data[8:]
	t.buckets, data = data[:4*bucketCount], data[4*bucketCount:]
	t.slots = data[:8*t.slotCount]
	return data[8*t.slotCount:]
}

func (t *hashTable) bucket(key uint64) uint32 { return load32(t.buckets, 4*bucketOf(key)) }

func (t *hashTable) slot(bucket uint32, key uint64) uint64 {
	return load64(t.slots, 8*slotOf(key, uint16(bucket), t.slotCount))
}

func mayHold(bucket uint32, key uint64) bool { return filterBits(key)&^bucket == 0 }

func bucketOf(key uint64) int { return int(key * multiplier >> (64 - bucketBits)) }

func filterBits(key uint64) uint32 {
	hash := key * multiplier >> (64 - bucketBits - 8)
	return 1<<(16+hash%16) | 1<<(16+hash/16%16)
}

func slotOf(key uint64, seed uint16, slotCount uint64) int {
	return int((key*multiplier ^ uint64(seed)) * multiplier >> 32 * slotCount >> 32)
}

// The compiler makes each of these a single load, with no copy.

func load32(s string, i int) uint32 { return binary.LittleEndian.Uint32([]byte(s[i : i+4])) }
func load64(s string, i int) uint64 { return binary.LittleEndian.Uint64([]byte(s[i : i+8])) }

type entry struct{ key, slot uint64 }

// appendHashTable finds each bucket a seed that sends its keys to free slots,
// the fullest buckets first, while there is most room.
func appendHashTable(data []byte, entries []entry) ([]byte, error) {
	buckets, heads := make([][]entry, bucketCount), make([]uint32, bucketCount)
	for _, e := range entries {
		bucket := bucketOf(e.key)
		buckets[bucket] = append(buckets[bucket], e)
		heads[bucket] |= filterBits(e.key)
	}
	slots := slices.Repeat([]uint64{emptySlot}, len(entries)+len(entries)/32+1)
	buckets = slices.DeleteFunc(buckets, func(bucket []entry) bool { return bucket == nil })
	slices.SortStableFunc(buckets, func(a, b []entry) int { return len(b) - len(a) })
	for _, bucket := range buckets {
		seed := uint16(0)
		for !place(slots, bucket, seed) {
			if seed++; seed == 0 {
				return nil, errors.New("no seed separates the keys of a bucket: two tokens may have one hash")
			}
		}
		heads[bucketOf(bucket[0].key)] |= uint32(seed)
	}
	return appendNumbers(data, uint64(len(slots)), heads, slots), nil
}

// place puts all of a bucket in slots, or none of it.
func place(slots []uint64, bucket []entry, seed uint16) bool {
	if len(bucket) == 0 {
		return true
	}
	slot := &slots[slotOf(bucket[0].key, seed, uint64(len(slots)))]
	if *slot != emptySlot {
		return false
	}
	if *slot = bucket[0].slot; !place(slots, bucket[1:], seed) {
		*slot = emptySlot
	}
	return *slot != emptySlot
}
