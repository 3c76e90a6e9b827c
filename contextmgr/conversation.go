package contextmgr

import (
	"context"

	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/render"
)

// Conversation keeps one conversation inside its budget. It is safe for
// concurrent use.
type Conversation engine.Conversation

func (c *Conversation) engine() *engine.Conversation { return (*engine.Conversation)(c) }

// New returns an empty Conversation, or says what is wrong with cfg. If the Tokenizer,
// Pruner or Compressor has a method Validate() error, New calls it.
func New(cfg Config) (*Conversation, error) { return conversation(engine.New(cfg.forEngine())) }

// Add appends messages and returns the ID of the last. System messages that
// come before all others are the system prompt. Use [Conversation.AddReply] for
// what the model has just written.
func (c *Conversation) Add(messages ...Message) (ID, error) { return c.engine().Add(messages...) }

// Fit returns the messages to send next, within the budget.
//
// Approved prunes take effect first. At the trigger, Fit masks old tool output and
// hides the oldest steps, which a summary or the record then stands for. Only when
// the view is still over the budget does it drop steps, and then clip.
//
// If what may not be hidden is too big, Fit changes nothing and returns a
// [*BudgetError]. Its only other error is that of ctx, whose end stops the work.
func (c *Conversation) Fit(ctx context.Context) (View, error) { return fitted(c.engine().Fit(ctx)) }

// FitHistory is [Conversation.Fit] for callers who keep their own history. It
// works out what is new and adds that. Where the history departs from the log,
// it rewinds the log first. A changed system prompt keeps all IDs and edits.
//
// Suggestions are read from new replies that the history holds raw. To keep
// them from the user, pass each reply through [Conversation.AddReply] as well.
func (c *Conversation) FitHistory(ctx context.Context, h History) (View, error) {
	if err := checkPart("Tokenizer", h.Tokenizer); err != nil {
		return View{}, err
	}
	return fitted(c.engine().FitHistory(ctx, engine.History{
		Messages: h.Messages, Tokenizer: h.Tokenizer, ToolTokens: h.ToolTokens, Prices: cost.Prices(h.Prices), Limit: h.Limit, Plain: h.Plain,
	}))
}

// Calibrate tells the Conversation the provider's own count of the input tokens
// of a view, cached tokens included. It learns from that how far off its counts
// are, and ignores a figure that is zero or cannot be right.
func (c *Conversation) Calibrate(view View, inputTokens int) {
	c.engine().Calibrate(view.stamp, inputTokens)
}

// AddReply appends the model's reply and returns it as the user should see it,
// with the suggestions and any echoed tags taken out. Approved suggestions take
// effect at the next Fit. If messages have been erased and no view since has held
// a new one, the suggestions are ignored, as their words may repeat what went.
//
// If the result is [Message.Empty], no message was added: the model wrote
// nothing but suggestions, so call Fit and ask it again.
func (c *Conversation) AddReply(reply Message) (Message, error) { return c.engine().AddReply(reply) }

// AddReplyTo is [Conversation.AddReply] for when others may have spoken since the
// view was made. The reply goes directly after the view, and the results of its
// calls, once added, directly after it.
//
// IDs follow the order of messages, so those that make way get new ones. The
// Conversation's methods still take the old. If the view is not of this Conversation,
// or that has been cleared since, the error is [ErrNotFound].
func (c *Conversation) AddReplyTo(view View, reply Message) (Message, error) {
	return c.engine().AddReplyTo(render.View{Messages: view.Messages, Stamp: view.stamp}, reply)
}

// WaitSummary waits until no summary is being written.
func (c *Conversation) WaitSummary(ctx context.Context) error { return c.engine().WaitSummary(ctx) }

// CancelSummary cancels the summary that is being written, if any, and has its
// result thrown away.
func (c *Conversation) CancelSummary() { c.engine().CancelSummary() }

// Save returns the whole Conversation, apart from its Config, as JSON.
func (c *Conversation) Save() ([]byte, error) { return c.engine().Save() }

// Load opens what [Conversation.Save] returned, in this or any earlier release.
// It calls no model. If cfg is sound, an error is [ErrDamaged] or [ErrNewerFormat].
func Load(cfg Config, saved []byte) (*Conversation, error) {
	return conversation(engine.Load(cfg.forEngine(), saved))
}

// Rewind removes the messages after last, and undoes the edits that were made
// after it. Zero keeps only the system prompt.
func (c *Conversation) Rewind(last ID) error { return c.engine().Rewind(last) }

// Fork returns a new Conversation that is c rewound to last. The two share a
// Config and nothing else.
func (c *Conversation) Fork(last ID) (*Conversation, error) {
	return conversation(c.engine().Fork(last))
}
