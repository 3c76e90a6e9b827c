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

func readPending(conv *contextmgr.Conversation, q query) page[suggestion] {
	all := conv.Pending()
	return paginate(q, len(all), func(i int) suggestion {
		s := all[i]
		// If a rewind has just taken the message, the next answer will lack it too.
		m, _ := conv.Message(s.Message)
		m.ID = s.Message
		return suggestion{Message: newMessage(m, q.maxText), Reason: s.Reason, Confidence: finite(s.Confidence), Tokens: s.Tokens}
	})
}

// approve notes each approval, so that the page can say what became of it.
func (s *server) approve(conv *contextmgr.Conversation, q query, selected selection) error {
	if err := onMessages((*contextmgr.Conversation).Approve)(conv, q, selected); err != nil {
		return err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(selected.IDs))) {
		s.events.add(newEvent(contextmgr.Event{Kind: eventApproved, Channel: q.key, Messages: []contextmgr.ID{id}}), s.maxEvents)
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
func (s *server) readApproved(conv *contextmgr.Conversation, q query) page[approval] {
	waiting := inner(conv).Approved()
	listed, settled := slices.Sorted(maps.Keys(waiting)), map[contextmgr.ID]bool{}
	for _, id := range listed {
		settled[id] = true
	}
	for _, a := range conv.Archive() {
		settled[a.Message.ID] = true
	}
	// The events are newest first, so a rejection is met before its approval.
	causes := map[contextmgr.ID]string{}
	for _, e := range s.events.of(q.key) {
		if len(e.IDs) != 1 || settled[e.IDs[0]] {
			continue
		}
		switch id := e.IDs[0]; contextmgr.EventKind(e.Kind) {
		case contextmgr.EventPruneRejected:
			causes[id] = e.Detail
		case contextmgr.EventPruneSuggestion:
			settled[id] = true
		case eventApproved:
			settled[id] = true
			if _, ok := conv.Message(id); ok && causes[id] != "" {
				listed = append(listed, id)
			}
		}
	}
	return paginate(q, len(listed), func(i int) approval {
		m, _ := conv.Message(listed[i])
		cause, overruled := causes[m.ID]
		return approval{Message: newMessage(m, q.maxText), WaitsFor: waiting[m.ID], Overruled: overruled, Cause: rootCause(conv, m, cause, causes)}
	})
}

// rootCause names the result that keeps a call in the view. The Conversation
// cannot: it no longer knows of a suggestion that was turned down.
func rootCause(conv *contextmgr.Conversation, call contextmgr.Message, cause string, causes map[contextmgr.ID]string) string {
	const together = "a tool call and its results go together"
	if !strings.HasPrefix(cause, together) {
		return cause
	}
	for _, id := range slices.Sorted(maps.Keys(causes)) {
		if result, _ := conv.Message(id); id > call.ID && answers(result, call) {
			return fmt.Sprintf("%s, and %v stays: %s", together, id, causes[id])
		}
	}
	return cause
}

func answers(result, call contextmgr.Message) bool {
	return slices.ContainsFunc(result.Parts, func(r contextmgr.Part) bool {
		return r.Kind == contextmgr.PartToolResult && slices.ContainsFunc(call.Parts, func(c contextmgr.Part) bool { return c.CallID == r.CallID })
	})
}
