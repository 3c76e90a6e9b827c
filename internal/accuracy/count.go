package accuracy

import (
	"hash/maphash"
	"sync"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/tokenizer"
)

// Counter counts with o200k. It remembers its counts, because a replay sends the
// same text hundreds of times.
type Counter struct {
	seed   maphash.Seed
	mu     sync.Mutex
	counts map[uint64]int
}

// NewCounter returns an empty Counter.
func NewCounter() *Counter { return &Counter{seed: maphash.MakeSeed(), counts: map[uint64]int{}} }

// Count returns the tokens in text.
func (c *Counter) Count(text string) int {
	key := maphash.String(c.seed, text)
	c.mu.Lock()
	defer c.mu.Unlock()
	n, ok := c.counts[key]
	if !ok {
		n = tokenizer.O200K().Count(text)
		c.counts[key] = n
	}
	return n
}

// Message returns the tokens in a message: four, and those of its parts.
func (c *Counter) Message(m contextmgr.Message) int {
	total := framing.Message
	for _, p := range m.Parts {
		total += c.Count(p.Text)
		if p.Kind == contextmgr.PartToolCall {
			total += c.Count(p.Name)
		}
		if d := p.Media; d != nil {
			total += framing.Media(d.Width, d.Height, d.Pages, d.Duration)
		}
	}
	return total
}

// Size returns the tokens in a request that holds msgs.
func (c *Counter) Size(msgs []contextmgr.Message) int {
	total := 0
	for _, m := range msgs {
		total += c.Message(m)
	}
	return total
}
