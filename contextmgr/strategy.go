package contextmgr

import "context"

// Tokenizer counts tokens. It must be quick, repeatable and safe for
// concurrent use, and must not call the Conversation.
//
// A Tokenizer may have any of these methods too, and a Conversation uses them:
//
//	Estimated() bool            // true if Count is not exact: keep a safety margin
//	CountMedia(Media) int       // the cost of an image, document or sound
//	CountMessage(Message) int   // a whole message, the provider's framing included
type Tokenizer interface {
	Count(text string) int
}

// TokenizerFunc makes a function a [Tokenizer].
type TokenizerFunc func(text string) int

// Count returns f(text).
func (f TokenizerFunc) Count(text string) int { return f(text) }

// Pruner proposes messages to forget. The Conversation checks each suggestion
// against its thresholds and its promises, so a bad one does no harm.
//
// Instructions and Strip must be quick and repeatable, and must not call the
// Conversation. Propose may.
type Pruner interface {
	// Instructions returns text for the system prompt. Unless it is empty,
	// messages are tagged too. Text that changes with used breaks the
	// provider's prompt cache on every turn.
	Instructions(budget, used int) string

	// Strip returns the text of a reply as the user should see it.
	Strip(reply string) string

	// Propose is called once for each reply, with its text before Strip and
	// the visible messages that came before it, untagged.
	Propose(reply string, visible []Message) Proposal
}

// Proposal is what a [Pruner] would forget.
type Proposal struct {
	// Summary, if any, stands in for the pruned messages.
	Summary     string
	Suggestions []Suggestion
}

// Suggestion is one message that a [Pruner] would forget.
type Suggestion struct {
	Message ID

	// Confidence runs from 0 to 1.
	Confidence float64
	Reason     string

	// Tokens is the message's size. The Conversation sets it.
	Tokens int
}

// Compressor summarises the oldest steps of a conversation. It runs with no
// lock held and may call the Conversation.
//
// All the text of its [Span] fits the budget: long texts may be clipped, and steps
// left for the next call. One with the method ReadsInPieces() bool, which returns
// true, is given every step whole.
type Compressor interface {
	Compress(ctx context.Context, span Span) (Summary, error)
}

// CompressorFunc makes a function a [Compressor].
type CompressorFunc func(ctx context.Context, span Span) (Summary, error)

// Compress returns f(ctx, span).
func (f CompressorFunc) Compress(ctx context.Context, span Span) (Summary, error) {
	return f(ctx, span)
}

// Span is what a [Compressor] may summarise.
type Span struct {
	// Earlier is the summary so far, which the new one replaces.
	Earlier string

	// Task is what the user asked for, which the view keeps. It is there to be
	// read, not summarised.
	Task string

	// Steps holds the original messages, oldest first. A step is a user
	// message, or an assistant message with its tool results.
	Steps [][]Message

	// Needed is how many steps must go to make room. It is at least 1.
	Needed int

	// Budget is the conversation's budget, and Tokenizer counts a text as the
	// provider is expected to. They let a Compressor size its own requests.
	Budget    int
	Tokenizer Tokenizer
}

// Summary is what a [Compressor] proposes. The Conversation rejects one that is
// blank, no shorter than what it stands for, or over half of the budget.
type Summary struct {
	Text string

	// Steps is how many of the span's steps it covers, from the oldest.
	// Zero means all of them.
	Steps int

	// InputTokens and OutputTokens are what making it cost. They count against
	// the savings, even when Compress fails.
	InputTokens, OutputTokens int

	// CacheRead and CacheWrite are the InputTokens that the provider read from its
	// prompt cache, and wrote to it.
	CacheRead, CacheWrite int
}

// Retriever finds hidden messages by other means than their words, such as embeddings.
// Its order is merged with that of the word search, for the recall tool and for
// [Config.AutoRecall]. It runs with no lock held and may call the Conversation. Inside
// [Channels.Update], as in the transport, other updates of that key wait for it.
type Retriever interface {
	// Retrieve returns the IDs of the messages that bear on the query, best first. The
	// first 20 may all be quoted, so it should leave out those that do not. After an
	// error the words alone decide, and there is an [EventRetrievalFailed].
	//
	// Hidden holds the originals, oldest first, and none that was erased. In a Fit that
	// is due to edit, it also holds those that may be about to be hidden.
	Retrieve(ctx context.Context, query string, hidden []Message) ([]ID, error)
}

// RetrieverFunc makes a function a [Retriever].
type RetrieverFunc func(ctx context.Context, query string, hidden []Message) ([]ID, error)

// Retrieve returns f(ctx, query, hidden).
func (f RetrieverFunc) Retrieve(ctx context.Context, query string, hidden []Message) ([]ID, error) {
	return f(ctx, query, hidden)
}
