package contextmgr

import "context"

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
