// Package engine joins the other layers: it holds the lock, runs the fit loop, calls the
// caller's code and keeps conversations under keys. Package contextmgr documents the
// methods that it passes on.
package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
	"github.com/winnow/winnow/internal/render"
)

type Conversation struct {
	cfg     config.Config
	channel string // its key, if it belongs to Channels

	mu  sync.Mutex
	log history.Log

	// counter and tariff are the last History's, or else the Config's own.
	counter, ownCounter *render.Counter
	tariff              cost.Tariff

	// events wait here until the lock is released.
	events []config.Event

	job *summaryJob
}

func New(cfg config.Config) (*Conversation, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	cfg.UnmaskedTools = slices.Clone(cfg.UnmaskedTools)
	return newConversation(cfg), nil
}

func newConversation(cfg config.Config) *Conversation {
	own := render.NewCounter(cfg.Tokenizer)
	return &Conversation{cfg: cfg, log: history.NewLog(), counter: own, ownCounter: own, tariff: cost.Tariff{Prices: cfg.Prices}}
}

// These three give the other layers the log as it is now. The lock must be held.

func (c *Conversation) renderer() *render.Renderer {
	return render.New(&c.log.Snapshot, &c.cfg, c.counter)
}

func (c *Conversation) aligner() align.Aligner {
	return align.Aligner{Snapshot: &c.log.Snapshot, Cleaner: align.LogCleaner(&c.cfg, &c.log.Snapshot)}
}

func (c *Conversation) planner() plan.Planner {
	return plan.Planner{Renderer: c.renderer(), Prices: c.tariff.Prices, Summaries: plan.SummaryState{Possible: c.cfg.Compress != nil, Running: c.job != nil}}
}

func (c *Conversation) Add(messages ...message.Message) (message.ID, error) {
	if err := content.ValidateAll(messages); err != nil {
		return 0, err
	}
	admitted := make([]message.Message, len(messages))
	for i, m := range messages {
		admitted[i] = c.admit(m)
	}
	c.mu.Lock()
	defer c.unlock()
	var id message.ID
	scale := c.renderer().ScaleForNew()
	for _, m := range admitted {
		e := history.NewEntry(m, scale)
		c.log.InsertAfter(c.log.PlaceFor(m), func() { id = c.append(e) })
	}
	return id, nil
}

// admit returns a copy that is fit for the log. It calls back, so no lock may be held.
func (c *Conversation) admit(m message.Message) message.Message {
	if !m.Pinned && c.cfg.Pin != nil {
		m.Pinned = c.cfg.Pin(content.Clone(m))
	}
	return content.Detach(m)
}

// append gives an entry its ID and adds it, unless it answers an erased call.
func (c *Conversation) append(e *history.Entry) message.ID {
	e.Msg.ID = c.log.Status.LastID + 1
	m := e.Message()
	if c.log.AnswersErased(m) {
		c.log.EraseOnArrival(m)
		return m.ID
	}
	c.log.MarkRecallStep(e, func(reply message.Message) message.Message { return c.aligner().Strip(reply) })
	if m.Role == message.RoleAssistant && c.log.Status.Meter.Open != nil {
		c.updateMeter(func(m *cost.Meter) { m.Answered = true })
	}
	e.Size, e.AfterGap = c.counter.Entry(e), !content.AnswersCall(m) && !e.Blank && c.log.EndsInErasure()
	if content.Instructs(m) && len(c.log.Entries) == 0 {
		c.log.Commit(history.SystemChange(append(slices.Clone(c.log.Head), e)))
	} else {
		c.log.Commit(history.Change{Message: new(e.Stored())})
		history.Find(c.log.Entries, m.ID).Counted = e.Counted
	}
	c.emit(config.Event{Kind: config.EventMessageAdded, Messages: []message.ID{m.ID}, Tokens: e.Size, Detail: string(m.Role)})
	for _, p := range m.Parts {
		if p.Kind == message.PartToolCall {
			c.emit(config.Event{Kind: config.EventToolCall, Messages: []message.ID{m.ID}, Detail: p.Name})
		}
	}
	return m.ID
}

func (c *Conversation) emit(events ...config.Event) {
	for _, event := range events {
		if event.Channel = c.channel; c.cfg.OnEvent != nil {
			c.events = append(c.events, event)
		}
	}
}

// attempt runs change, and takes back its changes and events unless it says keep.
func (c *Conversation) attempt(change func() (keep bool)) {
	events, counter, tariff, kept := c.events, c.counter, c.tariff, false
	c.log.Begin()
	defer func() { c.log.End(kept) }()
	if kept = change(); !kept {
		c.events, c.counter, c.tariff = events, counter, tariff
	}
}

// try is attempt for long work, which is taken back if it fails or ctx ends first.
func (c *Conversation) try(ctx context.Context, work func() error) (err error) {
	c.attempt(func() bool {
		err = c.log.UnlessCancelled(ctx, work)
		return err == nil
	})
	return err
}

// locked runs f under the lock, which a panic in the caller's Tokenizer or
// Pruner must not leave held.
func (c *Conversation) locked(f func()) {
	c.mu.Lock()
	defer c.unlock()
	f()
}

// read returns what f finds under the lock, which must share nothing that can change.
func read[T any](c *Conversation, f func(*history.Log) T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return f(&c.log)
}

// unlock releases the lock and then reports what happened under it.
func (c *Conversation) unlock() {
	events := c.events
	c.events = nil
	c.mu.Unlock()
	for _, event := range events {
		c.cfg.OnEvent(event)
	}
}
