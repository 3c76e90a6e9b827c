package transport

import (
	"cmp"
	"slices"
	"time"

	"fmt"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/tokenizer"
)

// Report says what became of one request. Only Edits, Misses and Err may hold
// text of the conversation.
type Report struct {
	// Channel is a key of [Transport.Channels], or empty if the request was
	// not fitted. API is a name such as "openai-chat", and Host the provider's.
	Channel, API, Model, Host string

	// Duration runs from Began to the end of the reply. Overhead is the part that
	// Winnow spent on fitting, summaries and the Store.
	Began              time.Time
	Duration, Overhead time.Duration

	// Status is what the client got, or zero. Err is a failure that the provider's
	// status does not tell of.
	Status int
	Err    error

	// Observed and FailedOpen say that those settings of [Config] applied.
	Observed, FailedOpen bool

	// Before is the request as the client wrote it, and After as Winnow fitted it.
	// After was sent, or Before if Observed, and is measured if the provider gave its usage.
	Before, After Bill

	// Extra is every other call: summaries, and replies that the client never saw.
	// A summary in the background counts with the conversation's next request.
	Extra Bill

	// TokensSaved and MoneySaved are Before less After and Extra, so they may be
	// negative. They are estimates unless all three are measured.
	TokensSaved int
	MoneySaved  float64

	// Currency is "USD" for the built-in prices, and otherwise empty.
	Currency string

	Edits []contextmgr.Edit

	// Misses are found only when observing.
	Misses []Miss
}

// Bill is what a provider charges for.
type Bill struct {
	// Input includes the tokens read from the prompt cache and written to it.
	Input, CacheRead, CacheWrite, Output int

	// Cost is at the prices of the request's model. It is zero if there are none,
	// or if no reply came.
	Cost float64

	// Measured says that the tokens are the provider's own figures.
	Measured bool
}

func (b *Bill) add(other Bill) {
	b.Input += other.Input
	b.CacheRead += other.CacheRead
	b.CacheWrite += other.CacheWrite
	b.Output += other.Output
}

func (b *Bill) price(p contextmgr.Prices) {
	b.Cost = (float64(b.Input-b.CacheRead-b.CacheWrite)*p.Input + float64(b.Output)*p.Output +
		float64(b.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(b.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
}

// meter gathers a call's Report.
type meter struct {
	began   time.Time
	added   time.Duration
	rounds  []Bill // one for each reply of the provider's
	unsent  Bill   // for the form of the request that it never saw
	misses  []Miss
	failure error
}

func (m *meter) addTime(since time.Time) { m.added += time.Since(since) }

func (t *Transport) meters() bool { return t.cfg.OnRequest != nil || t.cfg.Observe }

// measure costs a pass over the view, so it is done only for a listener.
func (c *fitter) measure(conv *engine.Conversation, s *attempt, untouched bool) {
	if !c.transport.meters() {
		return
	}
	s.whole = s.view.Tokens
	if turns := conv.Usage().Turns; len(turns) > 0 && !s.own && !untouched {
		last := turns[len(turns)-1]
		s.whole = scale(last.Unmanaged, s.view.Tokens, last.Sent)
	}
}

func scale(n, times, over int) int { return int(float64(n)*float64(times)/float64(max(1, over)) + 0.5) }

// charge takes the usage of a reply to c.fitter.sent. Every reply must come here, seen by
// the client or not: all but the last count as [Report.Extra].
func (c *call) charge(body string) {
	reply, _ := provider.ParseReply(c.route.Provider, body) // With no usage, the bill is an estimate.
	bill := Bill{Input: reply.InputTokens, Output: reply.OutputTokens, Measured: reply.InputTokens > 0}
	bill.CacheRead, bill.CacheWrite = provider.CacheUse(c.route.Provider, body, bill.Input)
	if c.transport.cfg.Observe {
		bill.Input = cmp.Or(bill.Input, c.fitter.sent.whole)
	} else {
		bill.Input = cmp.Or(bill.Input, c.fitter.sent.view.Tokens)
	}
	if c.meter.rounds = append(c.meter.rounds, bill); len(c.meter.rounds) == 1 && c.transport.meters() {
		c.meter.unsent = c.reckon(bill)
	}
}

// finish tells OnRequest of the call.
func (c *call) finish(status int, err error) {
	t, m := c.transport, c.meter
	if t.cfg.OnRequest == nil {
		return
	}
	r := Report{
		API: c.route.Provider.Traits().Name, Model: c.request.Model, Host: c.original.URL.Hostname(),
		Began: m.began, Duration: time.Since(m.began), Overhead: m.added, Status: status, Err: cmp.Or(m.failure, err),
		Observed: t.cfg.Observe, Currency: c.currency(), Misses: m.misses,
		Before: Bill{Input: c.fitter.sent.whole}, After: Bill{Input: c.fitter.sent.view.Tokens},
	}
	for _, e := range c.fitter.edits {
		r.Edits = append(r.Edits, contextmgr.Edit{
			Number: e.Number, Kind: contextmgr.EditKind(e.Kind), Messages: e.Messages, Reason: e.Reason, Saved: e.Saved, Text: e.Text, After: e.After,
		})
	}
	if c.router != nil {
		r.FailedOpen = c.router.failedOpen()
		if r.Extra = t.tabs.collect(c.router.at.key); c.fitter.sent.managed {
			r.Channel = c.router.at.key
		}
	}
	r.Extra.Measured = !r.Observed || r.Extra == Bill{}
	if len(m.rounds) > 0 {
		r.Before, r.After = m.unsent, m.rounds[len(m.rounds)-1]
		if r.Before.Output = r.After.Output; r.Observed {
			r.Before, r.After = r.After, r.Before
		}
		for _, earlier := range m.rounds[:len(m.rounds)-1] {
			r.Extra.add(earlier)
			r.Extra.Measured = r.Extra.Measured && earlier.Measured
		}
		r.Before.price(c.model.Prices)
		r.After.price(c.model.Prices)
		r.TokensSaved = r.Before.Input - r.After.Input
	}
	r.Extra.price(c.model.Prices)
	r.TokensSaved -= r.Extra.Input + r.Extra.Output
	r.MoneySaved = r.Before.Cost - r.After.Cost - r.Extra.Cost
	t.cfg.OnRequest(c.original.Context(), r)
}

func (c *clientRequest) currency() string {
	own := slices.ContainsFunc(c.transport.cfg.Models, func(m tokenizer.Model) bool { return m.Name == c.model.Name && m.Prices == c.model.Prices })
	if own || c.model.Prices == (contextmgr.Prices{}) {
		return ""
	}
	return "USD"
}

// earlierRoundsField lists, in a reply's usage, the replies that were paid for before it.
// Adding them to the usage itself would mislead a client that reads its context's size there.
const earlierRoundsField = "winnow_earlier_rounds"

// earlierRounds returns that field's value, or "" if the reply took one round.
func (m *meter) earlierRounds() string {
	if len(m.rounds) < 2 {
		return ""
	}
	var rounds []string
	for _, bill := range m.rounds[:len(m.rounds)-1] {
		rounds = append(rounds, fmt.Sprintf(`{"input_tokens":%d,"cache_read_tokens":%d,"cache_write_tokens":%d,"output_tokens":%d}`,
			bill.Input, bill.CacheRead, bill.CacheWrite, bill.Output))
	}
	return rawjson.NewArray(rounds)
}
