package config

import (
	"github.com/winnow/winnow/contextmgr/message"
)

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

type Event struct {
	Kind       EventKind
	Channel    string
	Messages   []message.ID
	Tokens     int
	Confidence float64
	Detail     string
	Err        error
}
