package accuracy

import (
	"hash/maphash"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// Prices, as multiples of the price of an uncached input token.
const (
	cacheReadPrice  = 0.1
	cacheWritePrice = 1.25
	outputPrice     = 5
)

// leastSummaryOutput is the fewest output tokens that a summary is charged for.
const leastSummaryOutput = 256

// cacheLife is the longest pause between requests that the cache outlasts.
const cacheLife = 5 * time.Minute

// bill charges for requests as a provider with a prompt cache does. The cache
// holds every prefix of whole messages sent since the last long pause.
type bill struct {
	counter *Counter
	cached  map[uint64]bool
	total   float64
	last    time.Time
}

func newBill(counter *Counter) *bill { return &bill{counter: counter, cached: map[uint64]bool{}} }

// advance moves the clock to the time of the next request.
func (b *bill) advance(now time.Time) {
	if now.Sub(b.last) > cacheLife {
		clear(b.cached)
	}
	b.last = now
}

func (b *bill) charge(request []contextmgr.Message) {
	var prefix maphash.Hash
	prefix.SetSeed(b.counter.seed)
	for _, m := range request {
		writeFields(&prefix, "message", string(m.Role))
		for _, p := range m.Parts {
			writeFields(&prefix, string(p.Kind), p.Text, p.CallID, p.Name)
			if p.Media != nil {
				writeFields(&prefix, p.Media.Ref)
			}
		}
		price := cacheWritePrice
		if b.cached[prefix.Sum64()] {
			price = cacheReadPrice
		}
		b.cached[prefix.Sum64()] = true
		b.total += price * float64(b.counter.Message(m))
	}
}

func (b *bill) chargeSummary(request []contextmgr.Message, output int) {
	b.charge(request)
	b.total += float64(max(output, leastSummaryOutput)) * outputPrice
}

func writeFields(h *maphash.Hash, fields ...string) {
	for _, field := range fields {
		maphash.WriteComparable(h, maphash.String(h.Seed(), field))
	}
}
