package contextmgr

import (
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// shelvedReplies is how many rewound replies keep their suggestions.
const shelvedReplies = 8

// proposal holds the suggestions of one reply that are still to be carried out.
// Its slices are never changed in place.
type proposal struct {
	// Reply is the message that made it, or After if the reply held nothing else.
	Reply ID `json:"reply"`
	After ID `json:"after"`

	// Shelved says that the reply was rewound. If a history brings back a reply
	// with this Digest in that place, the suggestions act after all.
	Shelved bool   `json:"shelved,omitempty"`
	Digest  digest `json:"digest"`

	Summary     text        `json:"summary,omitempty"`
	Suggestions []suggested `json:"suggestions"`
}

type suggested struct {
	Message    ID      `json:"message"`
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason,omitempty"`
	Pending    bool    `json:"pending,omitempty"`
}

// live yields the suggestions whose reply is in the log.
func live(proposals []proposal) iter.Seq[suggested] {
	return func(yield func(suggested) bool) {
		for _, p := range proposals {
			for _, s := range p.Suggestions {
				if !p.Shelved && !yield(s) {
					return
				}
			}
		}
	}
}

// addProposal queues p, whose suggestions take the place of earlier ones for the
// same messages. What a person has approved need not be approved again.
func (l *log) addProposal(p proposal, manual bool) {
	approved, repeated := map[ID]bool{}, map[ID]bool{}
	for s := range live(l.proposals) {
		approved[s.Message] = approved[s.Message] || !s.Pending
	}
	for i, s := range p.Suggestions {
		p.Suggestions[i].Pending = manual && !approved[s.Message]
		repeated[s.Message] = true
	}
	var shelved, earlier []proposal
	for _, old := range l.proposals {
		if old.Shelved {
			shelved = append(shelved, old)
		} else {
			earlier = append(earlier, old)
		}
	}
	earlier = filterSuggestions(earlier, func(s suggested) bool { return !repeated[s.Message] })
	l.setProposals(slices.Concat(shelved, earlier, []proposal{p}))
}

func (l *log) setProposals(proposals []proposal) {
	if len(proposals)+len(l.proposals) > 0 && !reflect.DeepEqual(proposals, l.proposals) {
		l.commit(record{Proposals: new(append([]proposal{}, proposals...))})
	}
}

// filterSuggestions returns the proposals with only the suggestions to keep.
func filterSuggestions(proposals []proposal, keep func(suggested) bool) []proposal {
	var kept []proposal
	for _, p := range proposals {
		p.Suggestions = slices.DeleteFunc(slices.Clone(p.Suggestions), func(s suggested) bool { return !keep(s) })
		if len(p.Suggestions) > 0 {
			kept = append(kept, p)
		}
	}
	return kept
}

// shelve returns the proposals that outlast a rewind to last.
func shelve(proposals []proposal, last ID) []proposal {
	var shelved, live []proposal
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

// takeShelved removes and returns what a rewound reply like m, in the next
// place, had suggested.
func (l *log) takeShelved(m Message) []proposal {
	here := func(p proposal) bool { return p.Shelved && p.After == l.tail() }
	if m.Role != RoleAssistant || !slices.ContainsFunc(l.proposals, here) {
		return nil
	}
	var taken, rest []proposal
	digest := replyDigest(m)
	for _, p := range l.proposals {
		if here(p) && p.Digest == digest {
			taken = append(taken, p)
		} else {
			rest = append(rest, p)
		}
	}
	l.setProposals(rest)
	return taken
}

// replyDigest identifies a reply by what SDKs keep of it: they may drop its
// reasoning, trim its text and write its arguments anew.
func replyDigest(m Message) digest {
	fields := []string{strings.Join(strings.Fields(m.Text()), "")}
	for _, p := range m.Parts {
		if p.Kind != PartToolCall {
			continue
		}
		var arguments any
		canonical := []byte(p.Text)
		if json.Unmarshal(canonical, &arguments) == nil {
			canonical, _ = json.Marshal(arguments)
		}
		fields = append(fields, p.Name, string(canonical))
	}
	return hashOf(fields...)
}

func (s *snapshot) hasApproved() bool {
	for one := range live(s.proposals) {
		if !one.Pending {
			return true
		}
	}
	return false
}

func (l *log) choosePending(messages []ID) (map[ID]bool, error) {
	pending, chosen := map[ID]bool{}, map[ID]bool{}
	for s := range live(l.proposals) {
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
