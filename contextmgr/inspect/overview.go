package inspect

import (
	"cmp"
	"context"
	"errors"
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

func (s *server) listConversations(r *http.Request, q query) (any, error) {
	keys, err := s.source.Keys(r.Context())
	if err != nil {
		return nil, err
	}
	search := strings.ToLower(q.search)
	keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.Contains(strings.ToLower(key), search) })
	return conversations{Writable: s.writable && !s.observing, Observing: s.observing, page: paginate(q, len(keys), func(i int) conversation { return newConversation(keys[i]) })}, nil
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

// written is a key with the time of its last write, which may be unknown.
type written struct {
	key string
	at  time.Time
}

func (s *server) newestFirst(ctx context.Context) ([]written, error) {
	times, err := s.source.LastWrites(ctx)
	all := make([]written, 0, len(times))
	for key, at := range times {
		all = append(all, written{key, at})
	}
	slices.SortFunc(all, func(a, b written) int { return cmp.Or(b.at.Compare(a.at), strings.Compare(a.key, b.key)) })
	return all, err
}

// readOverview loads its page afresh: text that was kept could outlive its erasure.
func (s *server) readOverview(r *http.Request, q query) (any, error) {
	all, err := s.newestFirst(r.Context())
	if err != nil {
		return nil, err
	}
	answer := overview{Totals: s.addUp(r.Context(), all)}
	q.limit = min(q.limit, maxLoads)
	answer.page = paginate(q, len(all), func(i int) profile {
		p, _ := s.profile(r.Context(), all[i], nil)
		return p
	})
	return answer, r.Context().Err()
}

// searched holds the matches among the conversations from the offset up to Next.
type searched struct {
	Items         []profile `json:"items"`
	Next          int       `json:"next"`
	Conversations int       `json:"conversations"`
}

func (s *server) search(r *http.Request, q query) (any, error) {
	if q.search == "" {
		return nil, refuse(http.StatusBadRequest, "q must hold something to search for")
	}
	all, err := s.newestFirst(r.Context())
	if err != nil {
		return nil, err
	}
	words := termsOf(q.search)
	answer := searched{Items: []profile{}, Next: min(q.offset, len(all)), Conversations: len(all)}
	for end := min(len(all), answer.Next+maxLoads); answer.Next < end && len(answer.Items) < q.limit; answer.Next++ {
		if p, matches := s.profile(r.Context(), all[answer.Next], words); matches {
			answer.Items = append(answer.Items, p)
		}
	}
	return answer, r.Context().Err()
}

// profile also reports whether the key, the model and the messages hold all the
// words between them. One conversation's fault does not fail the list.
func (s *server) profile(ctx context.Context, w written, words []string) (p profile, matches bool) {
	p = profile{conversation: newConversation(w.key), identity: identityOf(w.key), LastUsed: w.at.UTC()}
	missing := slices.Clone(words)
	strike := func(text string) {
		missing = slices.DeleteFunc(missing, func(word string) bool { return strings.Contains(text, word) })
	}
	strike(folded(w.key))
	err := s.source.Read(ctx, w.key, func(conv *contextmgr.Conversation) error {
		strike(folded(inner(conv).Transport().Model))
		best, most := "", 0
		conv.Find(func(m contextmgr.Message) bool {
			// Conversations share their instructions, so a word of those would find them all.
			if len(words) == 0 || m.Role == contextmgr.RoleSystem || m.Role == contextmgr.RoleDeveloper {
				return false
			}
			text := strings.TrimSpace(m.Speaker + " " + textOf(m))
			lower, name := folded(text), m.ID.String()
			holds := func(word string) bool { return word == name || strings.Contains(lower, word) }
			missing = slices.DeleteFunc(missing, holds)
			if n := count(words, holds); n > most {
				best, most = text, n
			}
			return false
		})
		if len(missing) == 0 {
			u := conv.Usage()
			p.identity = identify(w.key, conv)
			p.Used, p.Budget, p.savings, p.Match = u.Used, u.Budget, s.savings(conv, u), literalMatch(best, words)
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
