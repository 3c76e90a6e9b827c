package inspect

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

const (
	// maxLoads is how many conversations a page, a search or the totals may load
	// in one request.
	maxLoads = 100

	// glanceBytes is how much of a message stands for it in a list.
	glanceBytes = 200
)

type conversations struct {
	page[conversation]
	Writable  bool `json:"writable"`
	Observing bool `json:"observing,omitempty"`
}

type conversation struct {
	Key string `json:"key"`

	// Query names the conversation exactly, even if its key is not UTF-8.
	Query string `json:"query"`
}

func newConversation(key string) conversation {
	return conversation{Key: key, Query: "key=" + url.QueryEscape(key)}
}

func listConversations(r request) (any, error) {
	keys, err := r.source.Keys(r.ctx)
	search := strings.ToLower(r.search)
	keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.Contains(strings.ToLower(key), search) })
	return conversations{Writable: r.AllowChanges && !r.observing, Observing: r.observing, page: paginate(r, keys, newConversation)}, err
}

// profile is a conversation in a list.
type profile struct {
	conversation
	savings
	identity
	LastUsed time.Time `json:"last_used,omitzero"`
	Used     int       `json:"used"`
	Budget   int       `json:"budget"`
	Match    []span    `json:"match,omitempty"`
	Error    string    `json:"error,omitempty"`
}

type overview struct {
	page[profile]
	Totals totals `json:"totals"`
}

// newestFirst returns the keys, and the times of their last writes, which may be unknown.
func (r request) newestFirst() ([]string, map[string]time.Time, error) {
	written, err := r.source.LastWrites(r.ctx)
	byTime := func(a, b string) int { return cmp.Or(written[b].Compare(written[a]), strings.Compare(a, b)) }
	return slices.SortedFunc(maps.Keys(written), byTime), written, err
}

// readOverview loads its page afresh: text that was kept could outlive its erasure.
func readOverview(r request) (any, error) {
	keys, written, err := r.newestFirst()
	if err != nil {
		return nil, err
	}
	r.limit = min(r.limit, maxLoads)
	return overview{Totals: r.addUp(keys, written), page: paginate(r, keys, func(key string) profile {
		p, _ := r.profile(key, written[key], nil)
		return p
	})}, r.ctx.Err()
}

// searched holds the matches among the conversations from the offset up to Next.
type searched struct {
	Items         []profile `json:"items"`
	Next          int       `json:"next"`
	Conversations int       `json:"conversations"`
}

func search(r request) (any, error) {
	if r.search == "" {
		return nil, refuse(http.StatusBadRequest, "q must hold something to search for")
	}
	keys, written, err := r.newestFirst()
	if err != nil {
		return nil, err
	}
	terms := termsOf(r.search)
	answer := searched{Items: []profile{}, Next: min(r.offset, len(keys)), Conversations: len(keys)}
	for end := min(len(keys), answer.Next+maxLoads); answer.Next < end && len(answer.Items) < r.limit; answer.Next++ {
		if p, matches := r.profile(keys[answer.Next], written[keys[answer.Next]], terms); matches {
			answer.Items = append(answer.Items, p)
		}
	}
	return answer, r.ctx.Err()
}

// profile also reports whether the key, the model and the messages hold all the
// terms between them. One conversation's fault does not fail the list.
func (r request) profile(key string, written time.Time, terms []string) (p profile, matches bool) {
	p = profile{conversation: newConversation(key), identity: identityOf(key), LastUsed: written.UTC()}
	missing := slices.Clone(terms)
	// strike returns how many of the terms a text holds or names.
	strike := func(text, name string) int {
		text = folded(text)
		holds := func(term string) bool { return term == name || strings.Contains(text, term) }
		missing = slices.DeleteFunc(missing, holds)
		return count(terms, holds)
	}
	strike(key, "")
	err := r.source.Read(r.ctx, key, func(conv *contextmgr.Conversation) error {
		strike(inner(conv).Transport().Model, "")
		best, most := "", 0
		conv.Find(func(m contextmgr.Message) bool {
			// Conversations share their instructions, so a word of those would find them all.
			if len(terms) > 0 && !isInstructions(m) {
				text := strings.TrimSpace(m.Speaker + " " + textOf(m))
				if n := strike(text, m.ID.String()); n > most {
					best, most = text, n
				}
			}
			return false
		})
		if len(missing) == 0 {
			u := conv.Usage()
			p.identity, p.Used, p.Budget, p.savings, p.Match = identify(key, conv), u.Used, u.Budget, r.savings(conv, u), literalMatch(best, terms)
		}
		return nil
	})
	if errors.Is(err, contextmgr.ErrNotFound) {
		p.Error = "it has just been deleted"
	} else if err != nil {
		p.Error = err.Error()
	}
	return p, len(missing) == 0
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}
