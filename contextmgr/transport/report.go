package transport

import (
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// Report says what became of one request. Only Edits, Misses and Err may hold
// text of the conversation.
type Report struct {
	// Channel is a key of [Transport.Channels], or empty if the request was
	// not fitted. API is a name such as "openai-chat", and Host the provider's.
	Channel, API, Model, Host string

	// Duration runs from Began to the end of the reply. Overhead is the part that
	// Winnow spent on fitting, summaries and the Store.
	Began              time.Time
	Duration, Overhead time.Duration

	// Status is what the client got, or zero. Err is a failure that the provider's
	// status does not tell of.
	Status int
	Err    error

	// Observed and FailedOpen say that those settings of [Config] applied.
	Observed, FailedOpen bool

	// Before is the request as the client wrote it, and After as Winnow fitted it.
	// After was sent, or Before if Observed, and is measured if the provider gave its usage.
	Before, After Bill

	// Extra is every other call: summaries, and replies that the client never saw.
	// A summary in the background counts with the conversation's next request.
	Extra Bill

	// TokensSaved and MoneySaved are Before less After and Extra, so they may be
	// negative. They are estimates unless all three are measured. A request that
	// failed saves nothing, and still pays for Extra. No saving is claimed where
	// context_management has the provider shorten the request anyway.
	TokensSaved int
	MoneySaved  float64

	// Currency is "USD" for the built-in prices, and otherwise empty.
	Currency string

	// Uncached says that a long conversation with Claude was neither read from the prompt
	// cache nor written to it. Set cache markers, or [Config.Cache].
	Uncached bool

	Edits []contextmgr.Edit

	// DeferredTools are those that the last round sent only by name.
	DeferredTools []string

	// Misses are found only when observing.
	Misses []Miss
}

// Bill is what a provider charges for.
type Bill struct {
	// Input includes the tokens read from the prompt cache and written to it.
	Input, CacheRead, CacheWrite, Output int

	// Cost is at the prices of the request's model. It is zero if there are none,
	// or if no reply came. A summary's call gets no surcharge.
	Cost float64

	// Measured says that the tokens are the provider's own figures.
	Measured bool
}
