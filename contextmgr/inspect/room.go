package inspect

import (
	"net/http"

	"github.com/winnow/winnow/contextmgr"
)

// leastRoom is the fewest tokens in which a conversation can go on at all.
const leastRoom = 100

// held is the size of what no edit takes out of the view.
type held struct {
	preamble, pinned int

	// request is the user's latest message, unless that is pinned.
	request   int
	requestID contextmgr.ID
}

// heldIn also returns the size of each message in the view.
func heldIn(conv *contextmgr.Conversation) (h held, sizeOf map[contextmgr.ID]int) {
	u := conv.Usage()
	h.preamble, sizeOf = u.System+u.Tools, map[contextmgr.ID]int{}
	messages, sizes := peek(conv)
	for i, size := range sizes {
		m := messages[i]
		sizeOf[m.ID] = size
		if m.Role == contextmgr.RoleUser && m.ID != 0 && m.Text() != "" {
			h.request, h.requestID = size, m.ID
		}
		if m.Pinned && m.Role != contextmgr.RoleSystem && m.Role != contextmgr.RoleDeveloper {
			if h.pinned += size; h.requestID == m.ID {
				h.request = 0
			}
		}
	}
	return h, sizeOf
}

// withMargin leaves a tenth for the tags and notes, and for an error in the count.
func withMargin(tokens int) int { return tokens + tokens/10 }

// replyTokens returns what the Config keeps free for the reply. Only a budget
// that is too small shows that, so it is tried on a copy.
func replyTokens(conv *contextmgr.Conversation) (int, error) {
	trial, err := conv.Fork(0)
	if err != nil {
		return 0, err
	}
	if err := trial.SetSettings(contextmgr.Settings{Budget: 1}); err != nil {
		return 0, err
	}
	return 1 - trial.Usage().Budget, nil
}

// room says whether a request could still be made with one more message pinned.
type room struct {
	Fits   bool `json:"fits"`
	Need   int  `json:"need"`
	Budget int  `json:"budget"`
}

func (s *server) readRoom(r *http.Request, q query) (any, error) {
	var answer room
	err := s.source.Read(r.Context(), q.key, func(conv *contextmgr.Conversation) error {
		m, ok := conv.Message(contextmgr.ID(q.id))
		if !ok {
			return refuse(http.StatusNotFound, "there is no message %d", q.id)
		}
		h, sizeOf := heldIn(conv)
		need := h.preamble + h.pinned + h.request
		if !m.Pinned && m.ID != h.requestID {
			need += sizeOf[m.ID]
		}
		// A pin brings back all that was hidden or cut.
		for _, a := range conv.Archive() {
			if a.Message.ID == m.ID {
				need += a.Saved
			}
		}
		answer = room{Need: withMargin(need), Budget: conv.Usage().Budget}
		answer.Fits = answer.Need <= answer.Budget
		return nil
	})
	return answer, err
}
