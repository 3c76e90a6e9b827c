package transport

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/tokenizer"
)

// meter gathers what one call cost. The conversation's [cost.Meter] works out the saving.
type meter struct {
	*fitter
	started time.Time
	added   time.Duration

	first   cost.Request // of the first attempt that had a reply
	replies []cost.Bill
	useless bool         // the last reply was no answer
	saving  *cost.Saving // once the call is charged

	misses  []Miss
	failure error
}

func (m *meter) addTime(since time.Time) { m.added += time.Since(since) }

// note takes the usage of a reply to the latest attempt, whether the client sees it or not.
func (m *meter) note(body string) (provider.Reply, error) {
	reply, err := provider.ParseReply(m.route.Provider, body)
	if m.useless = err != nil || provider.StoppedByWindow(m.route.Provider, body); err != nil {
		return reply, err
	}
	r := m.describe()
	if len(m.replies) == 0 {
		m.first = r
	}
	bill := cost.Bill{Tokens: cost.Tokens{Input: cmp.Or(max(0, reply.InputTokens), r.Expected), Output: reply.OutputTokens}, Estimated: reply.InputTokens <= 0}
	bill.CacheRead, bill.CacheWrite = reply.CacheRead, reply.CacheWrite
	m.replies = append(m.replies, bill)
	return reply, nil
}

// describe returns the latest attempt in its two forms.
func (m *meter) describe() cost.Request {
	sent, view := m.sent, m.sent.view
	r := cost.Request{
		Whole: cost.Size{Tokens: view.Whole, Bytes: len(m.request.Body)}, Fitted: cost.Size{Tokens: view.Counted, Bytes: len(sent.body)},
		Expected: view.Tokens, Same: !sent.managed || sent.untouched || string(sent.body) == m.request.Body, Tariff: m.tariff(sent.prices),
		At: m.began, Cold: sent.cold, Observed: m.transport.cfg.Observe, Hidden: m.request.HiddenSize,
	}
	if r.Observed {
		r.Expected = sent.wholeTokens()
	}
	// A provider that is asked to shorten the history would have done so without us, by
	// how much we cannot know. So no saving is claimed.
	r.Same = r.Same || m.providerShortens()
	return r
}

// charge may run more than once, if another replica writes first.
func (m *meter) charge(conv *engine.Conversation, answered bool) {
	m.saving = new(conv.Charge(m.first, m.replies, answered))
}

// finish charges a call that ended with no reply saved, and tells OnRequest of it.
func (m *meter) finish(status int, err error) {
	err = cmp.Or(m.failure, err)
	answered := status == http.StatusOK && err == nil && len(m.replies) > 0 && !m.useless
	if m.saving == nil && m.sent.managed && (len(m.replies)+len(m.edits) > 0 || m.summaries.started.Load() > 0) {
		// The client has its answer or its error, whatever the Store says.
		_ = m.router.channels.UpdateIfKnown(context.WithoutCancel(m.ctx), m.router.at.key, func(conv *engine.Conversation) error {
			m.charge(conv, answered)
			return nil
		})
	}
	onRequest := m.transport.cfg.OnRequest
	if onRequest == nil {
		return
	}
	s := cmp.Or(m.saving, new(new(cost.Meter).Charge(m.first, m.replies, answered)))
	r := Report{
		API: m.route.Provider.Traits().Name, Model: m.request.Model, Host: m.original.URL.Hostname(),
		Began: m.started, Duration: time.Since(m.started), Overhead: m.added, Status: status, Err: err,
		Observed: m.transport.cfg.Observe, FailedOpen: m.router != nil && m.router.failedOpen(),
		Before: billOf(s.Before), After: billOf(s.After), Extra: billOf(s.Extra), TokensSaved: s.Tokens, MoneySaved: s.Money,
		Currency: m.tariff(m.sent.prices).Currency, Misses: m.misses, DeferredTools: m.tools.box.Names(m.sent.tools.Deferred),
	}
	if s.After == (cost.Bill{}) {
		r.Before, r.After = Bill{Input: m.sent.wholeTokens()}, Bill{Input: m.sent.view.Tokens}
	}
	r.Uncached = len(m.replies) > 0 && m.uncached(m.replies[0])
	if r.Observed && s.Extra != (cost.Bill{}) {
		r.Extra.Measured = false
	}
	if m.sent.managed {
		r.Channel = m.router.at.key
	}
	for _, e := range m.edits {
		r.Edits = append(r.Edits, contextmgr.Edit{
			Number: e.Number, Kind: contextmgr.EditKind(e.Kind), Messages: slices.Clone(e.Messages), Reason: e.Reason, Saved: e.Saved, Text: string(e.Text), After: e.After,
		})
	}
	onRequest(m.original.Context(), r)
}

func billOf(b cost.Bill) Bill {
	return Bill{Input: b.Input, CacheRead: b.CacheRead, CacheWrite: b.CacheWrite, Output: b.Output, Cost: b.Cost, Measured: !b.Estimated}
}

// wholeTokens is the expected size of the client's own request.
func (a attempt) wholeTokens() int {
	if a.own {
		return a.view.Tokens
	}
	return int(int64(a.view.Whole) * int64(a.view.Tokens) / int64(max(1, a.view.Counted)))
}

// tariff is the model's, or else has the prices that Configure set.
func (r *clientRequest) tariff(configured contextmgr.Prices) cost.Tariff {
	t := cost.Tariff{Prices: cost.Prices(cmp.Or(r.prices, configured)), Surcharge: cost.Surcharge(r.model.Surcharge)}
	own := slices.ContainsFunc(r.transport.cfg.Models, func(m tokenizer.Model) bool { return m.Name == r.model.Name && m.Prices == r.model.Prices })
	if !own && r.model.Prices != (contextmgr.Prices{}) {
		t.Currency = "USD"
	}
	return t
}

// earlierRoundsField lists, in a reply's usage, the replies that were paid for before it.
// Adding them to the usage itself would mislead a client that reads its context's size there.
const earlierRoundsField = "winnow_earlier_rounds"

// earlierRounds returns that field's value, or "" if the reply took one round.
func (m *meter) earlierRounds() string {
	if len(m.replies) < 2 {
		return ""
	}
	var rounds []string
	for _, bill := range m.replies[:len(m.replies)-1] {
		rounds = append(rounds, fmt.Sprintf(`{"input_tokens":%d,"cache_read_tokens":%d,"cache_write_tokens":%d,"output_tokens":%d}`,
			bill.Input, bill.CacheRead, bill.CacheWrite, bill.Output))
	}
	return rawjson.NewArray(rounds)
}
