package history

import (
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// shelvedReplies is how many rewound replies keep their suggestions.
const shelvedReplies = 8

// Proposal holds the suggestions of one reply that are still to be carried out.
// Its slices are never changed in place.
type Proposal struct {
	// Reply is the message that made it, or After if the reply held nothing else.
	Reply message.ID `json:"reply"`
	After message.ID `json:"after"`

	// Shelved says that the reply was rewound. If a history brings back a reply
	// with this Digest in that place, the suggestions act after all.
	Shelved bool           `json:"shelved,omitempty"`
	Digest  content.Digest `json:"digest"`

	Summary     Text        `json:"summary,omitempty"`
	Suggestions []Suggested `json:"suggestions"`
}

// Suggested is one suggestion. Pending says that it waits for a person's approval.
type Suggested struct {
	Message    message.ID `json:"message"`
	Confidence float64    `json:"confidence"`
	Reason     string     `json:"reason,omitempty"`
	Pending    bool       `json:"pending,omitempty"`
}

// Live yields the suggestions whose reply is in the log.
func Live(proposals []Proposal) iter.Seq[Suggested] {
	return func(yield func(Suggested) bool) {
		for _, p := range proposals {
			for _, s := range p.Suggestions {
				if !p.Shelved && !yield(s) {
					return
				}
			}
		}
	}
}

// AddProposal queues p, whose suggestions take the place of earlier ones for the
// same messages. What a person has approved need not be approved again.
func (l *Log) AddProposal(p Proposal, manual bool) {
	approved, repeated := map[message.ID]bool{}, map[message.ID]bool{}
	for s := range Live(l.Proposals) {
		approved[s.Message] = approved[s.Message] || !s.Pending
	}
	for i, s := range p.Suggestions {
		p.Suggestions[i].Pending = manual && !approved[s.Message]
		repeated[s.Message] = true
	}
	var shelved, earlier []Proposal
	for _, old := range l.Proposals {
		if old.Shelved {
			shelved = append(shelved, old)
		} else {
			earlier = append(earlier, old)
		}
	}
	earlier = FilterSuggestions(earlier, func(s Suggested) bool { return !repeated[s.Message] })
	l.SetProposals(slices.Concat(shelved, earlier, []Proposal{p}))
}

func (l *Log) SetProposals(proposals []Proposal) {
	if len(proposals)+len(l.Proposals) > 0 && !reflect.DeepEqual(proposals, l.Proposals) {
		l.Commit(Change{Proposals: new(append([]Proposal{}, proposals...))})
	}
}

// FilterSuggestions returns the proposals with only the suggestions to keep.
func FilterSuggestions(proposals []Proposal, keep func(Suggested) bool) []Proposal {
	var kept []Proposal
	for _, p := range proposals {
		p.Suggestions = slices.DeleteFunc(slices.Clone(p.Suggestions), func(s Suggested) bool { return !keep(s) })
		if len(p.Suggestions) > 0 {
			kept = append(kept, p)
		}
	}
	return kept
}

// shelve returns the proposals that outlast a rewind to last.
func shelve(proposals []Proposal, last message.ID) []Proposal {
	var shelved, live []Proposal
	for _, p := range proposals {
		switch {
		case p.After > last:
		case p.Shelved || p.Reply > last:
			p.Shelved = true
			shelved = append(shelved, p)
		default:
			live = append(live, p)
		}
	}
	return append(shelved[max(0, len(shelved)-shelvedReplies):], live...)
}

// TakeShelved removes and returns what a rewound reply like m, in the next
// place, had suggested.
func (l *Log) TakeShelved(m message.Message) []Proposal {
	here := func(p Proposal) bool { return p.Shelved && p.After == l.Tail() }
	if m.Role != message.RoleAssistant || !slices.ContainsFunc(l.Proposals, here) {
		return nil
	}
	var taken, rest []Proposal
	digest := content.ReplyDigest(m)
	for _, p := range l.Proposals {
		if here(p) && p.Digest == digest {
			taken = append(taken, p)
		} else {
			rest = append(rest, p)
		}
	}
	l.SetProposals(rest)
	return taken
}

func (s *Snapshot) HasApproved() bool {
	for one := range Live(s.Proposals) {
		if !one.Pending {
			return true
		}
	}
	return false
}

// ChoosePending returns messages as a set, or an error if one has no pending suggestion.
func (l *Log) ChoosePending(messages []message.ID) (map[message.ID]bool, error) {
	pending, chosen := map[message.ID]bool{}, map[message.ID]bool{}
	for s := range Live(l.Proposals) {
		pending[s.Message] = s.Pending
	}
	for _, id := range messages {
		if !pending[id] {
			return nil, fmt.Errorf("contextmgr: a pending suggestion for %v: %w", id, ErrNotFound)
		}
		chosen[id] = true
	}
	return chosen, nil
}
