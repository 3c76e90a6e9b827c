package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// eventApproved is the inspector's own: a Conversation reports no approvals.
const eventApproved contextmgr.EventKind = "PRUNE_APPROVED"

type suggestion struct {
	Message    message `json:"message"`
	Reason     string  `json:"reason"`
	Confidence float64 `json:"confidence"`
	Tokens     int     `json:"tokens"`
}

func readPending(r request, conv *contextmgr.Conversation) (any, error) {
	return paginate(r, conv.Pending(), func(s contextmgr.Suggestion) suggestion {
		// If a rewind has just taken the message, the next answer will lack it too.
		m, _ := conv.Message(s.Message)
		m.ID = s.Message
		return suggestion{Message: r.message(m), Reason: s.Reason, Confidence: finite(s.Confidence), Tokens: s.Tokens}
	}), nil
}

// approve notes each approval, so that the page can say what became of it.
func approve(r request, conv *contextmgr.Conversation, selected selection) error {
	if err := onMessages((*contextmgr.Conversation).Approve)(r, conv, selected); err != nil {
		return err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(selected.IDs))) {
		r.OnEvent(contextmgr.Event{Kind: eventApproved, Channel: r.key, Messages: []contextmgr.ID{id}})
	}
	return nil
}

// approval is an approved prune that has not happened. With no cause, it still waits.
type approval struct {
	Message   message         `json:"message"`
	WaitsFor  []contextmgr.ID `json:"waits_for,omitempty"`
	Overruled bool            `json:"overruled"`
	Cause     string          `json:"cause,omitempty"`
}

// readApproved has those that wait from the conversation. Only events tell of an overruling.
func readApproved(r request, conv *contextmgr.Conversation) (any, error) {
	waiting := inner(conv).Approved()
	listed, settled := slices.Sorted(maps.Keys(waiting)), map[contextmgr.ID]bool{}
	for _, a := range conv.Archive() {
		settled[a.Message.ID] = true
	}
	// The events are newest first, so a rejection is met before its approval.
	causes := map[contextmgr.ID]string{}
	for _, e := range r.events.of(r.key) {
		if len(e.IDs) != 1 || settled[e.IDs[0]] || slices.Contains(listed, e.IDs[0]) {
			continue
		}
		switch id := e.IDs[0]; e.Kind {
		case contextmgr.EventPruneRejected:
			causes[id] = e.Detail
		case contextmgr.EventPruneSuggestion, eventApproved:
			settled[id] = true
			if _, ok := conv.Message(id); ok && e.Kind == eventApproved && causes[id] != "" {
				listed = append(listed, id)
			}
		}
	}
	return paginate(r, listed, func(id contextmgr.ID) approval {
		m, _ := conv.Message(id)
		return approval{Message: r.message(m), WaitsFor: waiting[id], Overruled: causes[id] != "", Cause: rootCause(conv, id, causes)}
	}), nil
}

// rootCause names the result that keeps a call in the view. The Conversation
// cannot: it no longer knows of a suggestion that was turned down.
func rootCause(conv *contextmgr.Conversation, call contextmgr.ID, causes map[contextmgr.ID]string) string {
	const together = "a tool call and its results go together"
	if strings.HasPrefix(causes[call], together) {
		for _, result := range inner(conv).ErasedWith(call) {
			if result > call && causes[result] != "" {
				return fmt.Sprintf("%s, and %v stays: %s", together, result, causes[result])
			}
		}
	}
	return causes[call]
}
