package cost

import (
	"maps"
	"time"
)

// Meter adds up what one conversation has saved, against sending all of it each time.
// It is stored, and what it points to is never changed in place.
type Meter struct {
	// Money is by currency, at the prices of its time. Currency is that of the latest prices.
	Tokens   int                `json:"tokens,omitempty"`
	Money    map[string]float64 `json:"money,omitempty"`
	Currency string             `json:"currency,omitempty"`

	// Estimated says that the totals hold a request whose usage was not reported. Every
	// request since MeasuredSince has had its usage; it is zero if the last one had none.
	Estimated     bool      `json:"estimated,omitempty"`
	MeasuredSince time.Time `json:"measured_since,omitzero"`

	// Extra is in the totals, and has yet to be in a [Saving].
	Extra Bill `json:"extra,omitzero"`

	// Open is a request whose usage may still come, and Answered says that it had a reply.
	Open     *Request `json:"open,omitempty"`
	Answered bool     `json:"answered,omitempty"`

	Trend Trend `json:"trend,omitzero"`
}

// Request is a request in its two forms, of which the provider bills one.
type Request struct {
	Whole  Size `json:"whole"`
	Fitted Size `json:"fitted"`

	// Expected stands for the provider's count if it gives none.
	Expected int `json:"expected"`

	// Same says that fitting made no difference.
	Same bool `json:"same,omitempty"`

	Tariff Tariff `json:"tariff,omitzero"`

	// The rest are known only to the transport, which leaves no request open.
	At       time.Time `json:"-"`
	Cold     bool      `json:"-"` // the provider's cache had expired
	Observed bool      `json:"-"` // the whole was sent, and not the fitted
	Hidden   bool      `json:"-"` // the provider counts things that the request does not show
}

// Size is our own count, with no calibration. Bytes is zero if it is not known.
type Size struct {
	Tokens int `json:"tokens"`
	Bytes  int `json:"bytes,omitempty"`
}

// Tariff is prices with their currency, which is empty if it is not known.
type Tariff struct {
	Prices
	Currency  string    `json:",omitempty"`
	Surcharge Surcharge `json:",omitzero"`
}

// Bill is the tokens of some calls, and their cost. Estimated says that the provider did not report them all.
type Bill struct {
	Tokens
	Cost      float64 `json:",omitempty"`
	Estimated bool    `json:",omitempty"`
}

// Saving is what one request saved: Before, the whole, less After, the fitted, and Extra calls.
type Saving struct {
	Before, After, Extra Bill
	Tokens               int
	Money                float64
}

// Spend counts a call that only Winnow needed, such as for a summary.
func (m *Meter) Spend(call Bill, tariff Tariff) {
	price := tariff.Of(call.Tokens)
	m.add(-call.Input-call.Output, -price, tariff)
	m.Extra = Bill{m.Extra.Plus(call.Tokens), m.Extra.Cost + price, m.Extra.Estimated || call.Estimated}
}

// Charge counts a request, from the provider's replies to it. The first is to the request
// as it was fitted, and the last is the client's answer. If the client got none, all are extra.
func (m *Meter) Charge(r Request, replies []Bill, answered bool) (s Saving) {
	if answered {
		last := len(replies) - 1
		sent, unsent := m.Trend.follow(r, replies[0])
		if replies = append([]Bill{sent}, replies[1:]...); r.Observed {
			s.Before, s.After = replies[last], unsent
		} else {
			s.Before, s.After = unsent, replies[last]
		}
		s.Before.Output, s.After.Output = replies[last].Output, replies[last].Output
		s.Before.Cost, s.After.Cost = r.Tariff.Of(s.Before.Tokens), r.Tariff.Of(s.After.Tokens)
		s.Tokens, s.Money, replies = s.Before.Input-s.After.Input, s.Before.Cost-s.After.Cost, replies[:last]
		m.add(s.Tokens, s.Money, r.Tariff)
		if sent.Estimated {
			m.Estimated, m.MeasuredSince = true, time.Time{}
		} else if m.MeasuredSince.IsZero() {
			m.MeasuredSince = r.At.UTC()
		}
	}
	for _, reply := range replies {
		m.Spend(reply, r.Tariff)
	}
	s.Extra, m.Extra, m.Open, m.Answered = m.Extra, Bill{}, nil, false
	s.Tokens, s.Money = s.Tokens-s.Extra.Input-s.Extra.Output, s.Money-s.Extra.Cost
	return s
}

// Close gives up waiting for the open request's usage. With no reply, it saved nothing.
func (m *Meter) Close() {
	if m.Open != nil && m.Answered {
		m.Charge(*m.Open, []Bill{{Tokens: Tokens{Input: m.Open.Expected}, Estimated: true}}, true)
	}
	m.Open, m.Answered = nil, false
}

func (m *Meter) add(tokens int, money float64, tariff Tariff) {
	if m.Tokens += tokens; tariff.Prices != (Prices{}) {
		m.Currency = tariff.Currency
	}
	if money != 0 {
		sums := map[string]float64{}
		maps.Copy(sums, m.Money)
		sums[tariff.Currency] += money
		m.Money = sums
	}
}

// Plus returns the tokens of two calls.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{t.Input + other.Input, t.CacheRead + other.CacheRead, t.CacheWrite + other.CacheWrite, t.Output + other.Output}
}

// Possible returns a caller's figures with none negative, and no more cached than there was.
func (t Tokens) Possible() Tokens {
	t.Input, t.Output = max(0, t.Input), max(0, t.Output)
	t.CacheRead = max(0, min(t.CacheRead, t.Input))
	t.CacheWrite = max(0, min(t.CacheWrite, t.Input-t.CacheRead))
	return t
}
