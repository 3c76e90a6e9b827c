package accuracy

import (
	"hash/maphash"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/markup"
)

// Prices, as multiples of the price of an uncached input token.
const (
	cacheReadPrice  = 0.1
	cacheWritePrice = 1.25
	outputPrice     = 5
)

// leastSummaryOutput is the fewest output tokens that a summary is charged for.
const leastSummaryOutput = 256

// suggestionTokens is the length of a block of suggestions. Those that one model wrote
// when it was asked had from 173 to 216 tokens.
const suggestionTokens = 200

// The tokens of a fetch: the call, and what it brings back.
const fetchOutput, passageInput, needInput = 100, 2000, 300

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
	b.chargeOutput(max(output, leastSummaryOutput))
}

func (b *bill) chargeOutput(tokens int) { b.total += float64(tokens) * outputPrice }

// asksForSuggestions looks only at what follows the last reply, since the line that
// asks stays on its message in later requests.
func asksForSuggestions(sent []contextmgr.Message) bool {
	start := len(sent)
	for start > promptLength(sent) && !isReply(sent[start-1]) {
		start--
	}
	return holds(sent[start:], markup.Ask)
}

// tokensToFetch is the new input of the one round that gets what a request lacks.
func tokensToFetch(found []finding) (tokens int) {
	for _, f := range found {
		switch {
		case f.kept():
		case f.measure == passageMeasure:
			return passageInput
		case f.measure == needMeasure:
			tokens = needInput
		}
	}
	return tokens
}

// fetchPrice is the cost of sending a cached view again, with fetched tokens added.
func fetchPrice(view, fetched int) float64 {
	return float64(view)*cacheReadPrice + fetchOutput*outputPrice + float64(fetched)*cacheWritePrice
}

func writeFields(h *maphash.Hash, fields ...string) {
	for _, field := range fields {
		maphash.WriteComparable(h, maphash.String(h.Seed(), field))
	}
}
