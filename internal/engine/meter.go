package engine

import (
	"time"

	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// Meter returns the savings so far.
func (c *Conversation) Meter() cost.Meter {
	m := c.Status().Meter
	m.Close()
	return m
}

// Charge is [cost.Meter.Charge], for a History that is Charged.
func (c *Conversation) Charge(r cost.Request, replies []cost.Bill, answered bool) (s cost.Saving) {
	c.locked(func() { c.updateMeter(func(m *cost.Meter) { s = m.Charge(r, replies, answered) }) })
	return s
}

func (c *Conversation) Calibrate(view render.Stamp, inputTokens int) {
	c.mu.Lock()
	defer c.unlock()
	if view.Counted > 0 && inputTokens > 0 && view.Fingerprint == c.log.Status.Fingerprint {
		c.log.Update(func(s *history.Status) { s.Calibration = s.Calibration.Observe(view.Counted, inputTokens) })
	}
}

func (c *Conversation) Billed(view render.Stamp, used cost.Tokens) {
	c.Calibrate(view, used.Input)
	c.locked(func() {
		if open := c.log.Status.Meter.Open; open != nil && open.Fitted.Tokens == view.Counted && used.Input > 0 {
			r := *open
			r.At = time.Now()
			c.updateMeter(func(m *cost.Meter) { m.Charge(r, []cost.Bill{{Tokens: used.Possible()}}, true) })
		}
	})
}

// The rest need the lock.

func (c *Conversation) updateMeter(change func(*cost.Meter)) {
	c.log.Update(func(s *history.Status) { change(&s.Meter) })
}

// meterView notes a new view, in which no edit has changed the first kept tokens. Unless
// the caller will charge it, it counts once it has a reply or its usage.
func (c *Conversation) meterView(view render.View, kept, head int, charged bool) {
	c.updateMeter(func(m *cost.Meter) {
		if m.Close(); len(view.Edits) > 0 {
			m.Trend.Edited(kept, head)
		}
		if !charged {
			m.Open = &cost.Request{
				Whole: cost.Size{Tokens: view.Whole}, Fitted: cost.Size{Tokens: view.Counted}, Expected: view.Tokens,
				Same: view.Whole == view.Counted, Tariff: c.tariff,
			}
		}
	})
}
