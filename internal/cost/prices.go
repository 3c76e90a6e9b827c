// Package cost is the one price list: whether an edit pays, what reports say and what
// the inspector shows all come from it.
package cost

import (
	"cmp"
	"fmt"
)

// Prices are what a million tokens cost. CacheRead and CacheWrite default to Input.
type Prices struct {
	Input, CacheRead, CacheWrite, Output float64
}

// Tokens is what one call is billed for. Input includes CacheRead and CacheWrite.
type Tokens struct {
	Input, CacheRead, CacheWrite, Output int
}

// Of returns the cost of a call.
func (p Prices) Of(t Tokens) float64 {
	return (float64(t.Input-t.CacheRead-t.CacheWrite)*p.Input + float64(t.Output)*p.Output +
		float64(t.CacheRead)*cmp.Or(p.CacheRead, p.Input) + float64(t.CacheWrite)*cmp.Or(p.CacheWrite, p.Input)) / 1e6
}

// Surcharge is documented in package tokenizer.
type Surcharge struct {
	Above         int
	Input, Output float64
}

// Of returns the cost of a call, with any surcharge.
func (t Tariff) Of(call Tokens) float64 {
	p := t.Prices
	if s := t.Surcharge; call.Input > s.Above {
		input, output := cmp.Or(s.Input, 1), cmp.Or(s.Output, 1)
		p = Prices{p.Input * input, p.CacheRead * input, p.CacheWrite * input, p.Output * output}
	}
	return p.Of(call)
}

// Cached returns a request whose first tokens are read from the cache, and the rest written to it.
func Cached(input, read int) Tokens {
	read = min(read, input)
	return Tokens{Input: input, CacheRead: read, CacheWrite: input - read}
}

// OrUsual stands in for prices that are not known. Only their ratios mean anything.
func (p Prices) OrUsual() Prices {
	return cmp.Or(p, Prices{Input: 1, CacheRead: 0.1, CacheWrite: 1.25, Output: 5})
}

// Validate keeps every sum finite, as JSON needs it to be.
func (p Prices) Validate() error {
	const highest = 1e15
	for _, price := range [...]float64{p.Input, p.CacheRead, p.CacheWrite, p.Output} {
		if !(0 <= price && price <= highest) {
			return fmt.Errorf("contextmgr: a price must be a number from 0 up to %g, got %v", highest, price)
		}
	}
	return nil
}
