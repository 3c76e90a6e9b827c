package contextmgr

import (
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/render"
)

// Usage says where the tokens go. They are as the provider is expected to count.
type Usage struct {
	// Used is the size of the view as it stands, Budget the most that a request
	// may take, and Trigger where editing starts.
	Used, Budget, Trigger int

	// These add up to Used. Tools includes whatever else the provider adds, and
	// Summary the prune note and the record.
	System, Tools, Summary, Messages int

	// DeferredTools are those that a transport now sends only by name, in the client's order.
	DeferredTools []string

	// Estimated says that the Tokenizer is not exact.
	Estimated bool

	// Saved is how much smaller the view is than the whole history.
	Saved int

	// TokensSaved and MoneySaved are over all requests that have had a reply, against
	// sending everything each time, and net of summaries, instructions, tags and broken
	// caches. MoneySaved needs [Prices], and takes the cache to work unless
	// [Conversation.Billed] says otherwise. If a transport's models have been priced in
	// several currencies, it is the sum in the latest.
	TokensSaved int
	MoneySaved  float64

	// Turns holds the last 1,000 requests.
	Turns []Turn
}

// Turn is one fitted request.
type Turn struct {
	// After is its newest message.
	After ID

	// Sent is its size, and Unmanaged that of the whole history at the time.
	Sent, Unmanaged int
}

// Archived is a message that the view lacks, or holds only in part.
type Archived struct {
	// Message is the original.
	Message Message

	// Edit and Kind say which edit did it.
	Edit int
	Kind EditKind

	// Reason and Confidence are the model's, for a message that it pruned.
	Reason     string
	Confidence float64

	Saved int

	// Shortened says that the view still holds a stub or a clip of it.
	Shortened bool
}

// Usage returns the figures for the view as it stands.
func (c *Conversation) Usage() Usage {
	u := c.engine().Usage()
	return Usage{
		Used: u.Used, Budget: u.Budget, Trigger: u.Trigger, System: u.System, Tools: u.Tools, Summary: u.Summary, Messages: u.Messages,
		Estimated: u.Estimated, Saved: u.Saved, TokensSaved: u.TokensSaved, MoneySaved: u.MoneySaved,
		Turns: convert(u.Turns, func(t render.Turn) Turn { return Turn(t) }), DeferredTools: u.DeferredTools,
	}
}

// Billed is [Conversation.Calibrate] for a provider that also says how many of the input
// tokens it read from its prompt cache, and wrote to it. The savings in [Usage] then go
// by those figures. Call it before the next Fit.
func (c *Conversation) Billed(view View, inputTokens, cacheRead, cacheWrite int) {
	c.engine().Billed(view.stamp, cost.Tokens{Input: inputTokens, CacheRead: cacheRead, CacheWrite: cacheWrite})
}

// Peek returns the view as it stands. It makes no edit, so the view may be over
// the budget.
func (c *Conversation) Peek() View {
	view, _ := c.engine().Peek()
	return viewOf(view)
}

// Message returns the original of a message, hidden or not.
func (c *Conversation) Message(id ID) (Message, bool) { return c.engine().Message(id) }

// Find returns the IDs of the messages that match, hidden ones too, oldest first:
// those with a [Message.Key], say, or all of one speaker's.
//
// A message that went for [Config.MaxHidden] may live on in the notes. If it had a
// Speaker or a Key, match sees it with no parts, and its ID is good only for Erase.
// That holds for the last 1,000 such messages, and for each speaker's first.
func (c *Conversation) Find(match func(Message) bool) []ID { return c.engine().Find(match) }

// Edits returns every edit, oldest first.
func (c *Conversation) Edits() []Edit { return convert(c.engine().Edits(), editOf) }

// Archive returns every hidden or shortened message, oldest first.
func (c *Conversation) Archive() []Archived { return convert(c.engine().Archive(), archivedOf) }
