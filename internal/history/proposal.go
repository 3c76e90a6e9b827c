package history

import (
	"reflect"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Proposal holds the suggestions of one reply that are still to be carried out.
// Its slices are never changed in place.
type Proposal struct {
	// Reply is the message that made it, or the one before if the reply held nothing else.
	Reply       message.ID  `json:"reply"`
	Summary     Text        `json:"summary,omitempty"`
	Suggestions []Suggested `json:"suggestions"`

	// Shelved is how formats 1 and 2 marked one whose reply was rewound. It is void.
	Shelved bool `json:"shelved,omitempty"`
}

// Suggested is one suggestion. Pending says that it waits for a person's approval.
type Suggested struct {
	Message    message.ID `json:"message"`
	Confidence float64    `json:"confidence"`
	Reason     string     `json:"reason,omitempty"`
	Pending    bool       `json:"pending,omitempty"`
}

// Suggestions returns the latest suggestion for each message.
func Suggestions(proposals []Proposal) map[message.ID]Suggested {
	latest := map[message.ID]Suggested{}
	for _, p := range proposals {
		for _, s := range p.Suggestions {
			latest[s.Message] = s
		}
	}
	return latest
}

// AddProposal queues p, whose suggestions take the place of earlier ones for the
// same messages. What a person has approved need not be approved again.
func (l *Log) AddProposal(p Proposal, manual bool) {
	earlier, repeated := Suggestions(l.Proposals), idSet{}
	for i, s := range p.Suggestions {
		old, known := earlier[s.Message]
		p.Suggestions[i].Pending, repeated[s.Message] = manual && (!known || old.Pending), true
	}
	l.SetProposals(append(ProposalsWithout(l.Proposals, repeated.has), p))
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

func (s *Snapshot) HasApproved() bool {
	return slices.ContainsFunc(s.Proposals, func(p Proposal) bool {
		return slices.ContainsFunc(p.Suggestions, func(one Suggested) bool { return !one.Pending })
	})
}

// ProposalsWithout returns the proposals with no suggestion for a message that is gone.
func ProposalsWithout(proposals []Proposal, gone func(message.ID) bool) []Proposal {
	return FilterSuggestions(proposals, func(s Suggested) bool { return !gone(s.Message) })
}
