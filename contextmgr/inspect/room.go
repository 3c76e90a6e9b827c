package inspect

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
)

// heldIn returns the size of what no edit takes out of the view, were the others pinned too.
func heldIn(conv *contextmgr.Conversation, others ...contextmgr.ID) (preamble, pinned int) {
	view, sizes := inner(conv).Peek()
	for i, m := range view.Messages {
		if (m.Pinned || slices.Contains(others, m.ID)) && !isInstructions(m) {
			pinned += sizes[i]
		}
	}
	u := conv.Usage()
	return u.System + u.Tools, pinned
}

// withMargin leaves a tenth for the tags and notes, and for an error in the count.
func withMargin(tokens int) int { return tokens + tokens/10 }

// room says whether a request could still be made with one more message pinned.
type room struct {
	Fits   bool `json:"fits"`
	Need   int  `json:"need"`
	Budget int  `json:"budget"`
}

func readRoom(r request, conv *contextmgr.Conversation) (any, error) {
	m, err := messageIn(conv, contextmgr.ID(r.id))
	if err != nil {
		return nil, err
	}
	latest := m.ID // The user's latest message stays too.
	for _, sent := range conv.Peek().Messages {
		if sent.Role == contextmgr.RoleUser && sent.ID != 0 && sent.Text() != "" {
			latest = sent.ID
		}
	}
	preamble, pinned := heldIn(conv, m.ID, latest)
	// A pin brings back all that was hidden or cut.
	for _, a := range conv.Archive() {
		if a.Message.ID == m.ID {
			pinned += a.Saved
		}
	}
	need, budget := withMargin(preamble+pinned), conv.Usage().Budget
	return room{Fits: need <= budget, Need: need, Budget: budget}, nil
}
