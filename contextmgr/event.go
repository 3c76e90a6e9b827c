package contextmgr

// EventKind says what happened.
type EventKind string

// The kinds of Event. More may be added.
const (
	EventMessageAdded    EventKind = "MESSAGE_ADDED"
	EventToolCall        EventKind = "TOOL_CALL"
	EventPruneSuggestion EventKind = "PRUNE_SUGGESTION"
	EventPruneExecuted   EventKind = "PRUNE_EXECUTED"
	EventPruneRejected   EventKind = "PRUNE_REJECTED"
	EventMasked          EventKind = "MASKED"
	EventRecorded        EventKind = "RECORDED"
	EventMarkerCopied    EventKind = "MARKER_COPIED"
	EventSummarized      EventKind = "SUMMARIZED"
	EventSummaryFailed   EventKind = "SUMMARY_FAILED"
	EventFIFOFallback    EventKind = "FIFO_FALLBACK"
	EventClipped         EventKind = "CLIPPED"
	EventRecalled        EventKind = "RECALLED"
	EventRetrievalFailed EventKind = "RETRIEVAL_FAILED"
	EventRestored        EventKind = "RESTORED"
	EventNotesChanged    EventKind = "NOTES_CHANGED"
	EventRewound         EventKind = "REWOUND"
	EventErased          EventKind = "ERASED"
)

// Event is one thing that happened to a Conversation.
type Event struct {
	Kind EventKind

	// Channel is the conversation's key, if it belongs to [Channels].
	Channel string

	// Messages are the messages concerned.
	Messages []ID

	// Tokens is what an edit saved, or else the size of the message.
	Tokens int

	// Confidence is that of a suggestion.
	Confidence float64

	// Detail is a suggestion's reason, the cause of a rejection, failure or
	// fallback, a message's role or a tool's name.
	Detail string

	// Err is the Compressor's error, for a failed summary or a fallback, or the Retriever's.
	Err error
}
