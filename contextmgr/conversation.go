package contextmgr

import (
	"slices"
	"sync"
)

// Conversation keeps one conversation inside its budget. It is safe for
// concurrent use.
type Conversation struct {
	cfg     Config
	channel string // its key, if it belongs to Channels

	mu  sync.Mutex
	log log

	// counter and prices are the last History's, or else the Config's own.
	counter, ownCounter *counter
	prices              Prices

	// events wait here until the lock is released.
	events []Event

	job *summaryJob
}

// New returns an empty Conversation.
func New(cfg Config) (*Conversation, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	cfg.UnmaskedTools = slices.Clone(cfg.UnmaskedTools)
	return newConversation(cfg), nil
}

func newConversation(cfg Config) *Conversation {
	own := newCounter(cfg.Tokenizer)
	return &Conversation{cfg: cfg, log: newLog(), counter: own, ownCounter: own, prices: cfg.Prices.withDefaults()}
}

// These three give the other layers the log as it is now. The lock must be held.

func (c *Conversation) renderer() *renderer { return newRenderer(&c.log.snapshot, &c.cfg, c.counter) }
func (c *Conversation) aligner() aligner {
	return aligner{snapshot: &c.log.snapshot, cleaner: logCleaner(&c.cfg, &c.log.snapshot)}
}
func (c *Conversation) planner() planner {
	return planner{renderer: c.renderer(), prices: c.prices, summaries: summaryState{possible: c.cfg.Compressor != nil, running: c.job != nil}}
}

// Add appends messages and returns the ID of the last. System messages that
// come before all others are the system prompt. Use [Conversation.AddReply] for
// what the model has just written.
func (c *Conversation) Add(messages ...Message) (ID, error) {
	if err := validateAll(messages); err != nil {
		return 0, err
	}
	messages = c.admit(messages)
	c.mu.Lock()
	defer c.unlock()
	var id ID
	scale := c.renderer().scaleForNew()
	for _, m := range messages {
		e := newEntry(m, scale)
		c.insertAfter(c.log.placeFor(m), func() { id = c.append(e) })
	}
	return id, nil
}

// Calibrate tells the Conversation the provider's own count of the input tokens
// of a view, cached tokens included. It learns from that how far off its counts
// are, and ignores a figure that is zero or cannot be right.
func (c *Conversation) Calibrate(view View, inputTokens int) {
	c.mu.Lock()
	defer c.unlock()
	if view.counted > 0 && inputTokens > 0 && view.probe == c.log.status.Probe {
		c.log.update(func(s *status) { s.Calibration = s.Calibration.Observe(view.counted, inputTokens) })
	}
}

// admit returns copies that are fit for the log. It calls back, so no lock may
// be held.
func (c *Conversation) admit(messages []Message) []Message {
	admitted := make([]Message, len(messages))
	for i, m := range messages {
		admitted[i] = m.detach()
		if !m.Pinned && c.cfg.Pin != nil {
			admitted[i].Pinned = c.cfg.Pin(m.clone())
		}
	}
	return admitted
}

// append gives an entry its ID and adds it, unless it answers an erased call.
func (c *Conversation) append(e *entry) ID {
	e.msg.ID = c.log.status.LastID + 1
	m := e.message()
	if c.log.answersErased(m) {
		c.log.eraseOnArrival(m)
		return m.ID
	}
	c.markRecallStep(e)
	e.size, e.AfterGap = c.counter.entry(e), !m.answersCall() && !e.Blank && c.log.endsInErasure()
	if m.instructs() && len(c.log.entries) == 0 {
		c.log.commit(systemRecord(append(slices.Clone(c.log.head), e)))
	} else {
		c.log.commit(record{Message: new(e.stored())})
		find(c.log.entries, m.ID).counted = e.counted
	}
	c.emit(Event{Kind: EventMessageAdded, Messages: []ID{m.ID}, Tokens: e.size, Detail: string(m.Role)})
	for _, p := range m.Parts {
		if p.Kind == PartToolCall {
			c.emit(Event{Kind: EventToolCall, Messages: []ID{m.ID}, Detail: p.Name})
		}
	}
	return m.ID
}

func (c *Conversation) emit(events ...Event) {
	for _, event := range events {
		if event.Channel = c.channel; c.cfg.OnEvent != nil {
			c.events = append(c.events, event)
		}
	}
}

// attempt runs change, and takes back its records and events unless it says keep.
func (c *Conversation) attempt(change func() (keep bool)) {
	events, counter, prices := c.events, c.counter, c.prices
	if !c.log.attempt(change) {
		c.events, c.counter, c.prices = events, counter, prices
	}
}

// locked runs f under the lock, which a panic in the caller's Tokenizer or
// Pruner must not leave held.
func (c *Conversation) locked(f func()) {
	c.mu.Lock()
	defer c.unlock()
	f()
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
