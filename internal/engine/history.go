package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

// History is a caller's whole conversation, and what else is known of its request.
type History struct {
	// Package contextmgr documents these. The rest are the transport's.
	Messages          []message.Message
	Tokenizer         config.Tokenizer
	ToolTokens, Limit int
	Prices            cost.Prices
	Plain             bool

	// Parsed says that each message's parts follow from its Native.
	Parsed bool

	// Unnamed says that the history may be another user's, whatever it shares with the
	// log. Tools is then a hash of its tool definitions.
	Unnamed bool
	Tools   content.Digest

	// Cold says that the provider's cache has expired, so that an edit breaks nothing.
	Cold bool

	// Charged says that the caller will call [Conversation.Charge]. Currency is that of Prices.
	Charged  bool
	Currency string

	// Start is how a new conversation begins.
	Start history.Start

	// OwnTool names the transport's tool, if it could be offered, and OwnToolTokens is its
	// size. Steps are this request's rounds with it: a reply and its results for each.
	OwnTool       string
	OwnToolTokens int
	Steps         []message.Message

	// Deferral is what ToolTokens leaves out. NoEdit asks for [ErrEditDue] in place of an edit.
	Deferral history.Deferral
	NoEdit   bool

	// Belongs, if set, is asked before the log changes. No means [ErrElsewhere].
	Belongs func(align.Departure) bool

	// Share, if set, is given the view's copies of a message of the history: its Native,
	// and the text, after any tag, of the part with this Source. Whoever keeps them in
	// place of its own can compare them with the view for nothing, since Go does not
	// read strings that are the same memory.
	Share func(message int, native string, source int, text string)
}

// ErrElsewhere says that the history belongs to another conversation.
var ErrElsewhere = errors.New("the history belongs to another conversation")

// ErrEditDue answers a History that is to be fitted only if that takes no edit.
var ErrEditDue = errors.New("an edit is due")

func (c *Conversation) FitHistory(ctx context.Context, h History) (render.View, error) {
	if h.ToolTokens < 0 || h.Limit < 0 {
		return render.View{}, errors.New("contextmgr: ToolTokens and Limit cannot be negative")
	}
	if err := cmp.Or(content.ValidateAll(h.Messages), h.Prices.Validate()); err != nil {
		return render.View{}, err
	}
	s := &historySync{c: c, History: h, counter: c.ownCounter}
	if h.Tokenizer != nil {
		s.counter = render.NewCounter(h.Tokenizer)
	}
	c.locked(func() { c.tariff.Currency = h.Currency })
	return c.fit(ctx, fitState{sync: s, cold: h.Cold, charged: h.Charged, noEdit: h.NoEdit})
}

// Compare says where a history parts from the log, and changes nothing.
func (c *Conversation) Compare(h History) (d align.Departure) {
	c.locked(func() { _, _, d = c.align(&h, align.HistoryCleaner(&c.cfg, h.Messages, h.Parsed)) })
	return d
}

// Holds reports whether the log still holds just the history that it made a view of.
func (c *Conversation) Holds(view render.View) bool {
	return read(c, func(l *history.Log) bool { return l.MessageRevision == view.MessageRevision })
}

// align needs the lock.
func (c *Conversation) align(h *History, clean align.Cleaner) (align.Aligner, align.Alignment, align.Departure) {
	system, body := align.SplitSystem(h.Messages)
	g, tools := c.aligner(), c.log.Status.Tools
	g.Parsed, g.Own, g.Unnamed = h.Parsed, clean.Own, h.Unnamed
	g.OtherPrompt = h.Unnamed && (tools != 0 && tools != h.Tools || !g.HasPrompt(system))
	a := g.Align(body)
	return g, a, g.Departure(a, system, body)
}
