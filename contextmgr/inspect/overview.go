package inspect

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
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
	Writable bool `json:"writable"`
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
	return conversations{Writable: s.writable, page: paginate(q, len(keys), func(i int) conversation { return newConversation(keys[i]) })}, nil
}

// profile is what a person would know a conversation by.
type profile struct {
	conversation
	savings
	Name     string    `json:"name"`
	Request  string    `json:"request"`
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
	words := strings.Fields(strings.ToLower(q.search))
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
	p = profile{conversation: newConversation(w.key), Name: nameOf(w.key), LastUsed: w.at.UTC()}
	missing := slices.Clone(words)
	strike := func(text string) {
		missing = slices.DeleteFunc(missing, func(word string) bool { return strings.Contains(text, word) })
	}
	strike(strings.ToLower(w.key))
	err := s.source.Read(ctx, w.key, func(conv *contextmgr.Conversation) error {
		strike(strings.ToLower(inner(conv).Transport().Model))
		best, most := "", 0
		conv.Find(func(m contextmgr.Message) bool {
			if p.Request == "" && m.Role == contextmgr.RoleUser {
				p.Request = glance(m.Text())
			}
			if len(words) > 0 {
				text := strings.TrimSpace(m.Speaker + " " + textOf(m))
				lower := strings.ToLower(text)
				strike(lower)
				if n := count(words, func(word string) bool { return strings.Contains(lower, word) }); n > most {
					best, most = text, n
				}
			}
			return false
		})
		if len(missing) == 0 {
			u := conv.Usage()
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

// transportKey is an account's hash, then the caller's name or the hash of a
// history's start, or both for a branch.
var transportKey = regexp.MustCompile(`(?s)^[a-z2-7]{20}(?:/(.*?))?((?:~[a-z2-7]{20})*)$`)

// nameOf is empty if the key says nothing to a person.
func nameOf(key string) string {
	parts := transportKey.FindStringSubmatch(key)
	switch {
	case parts == nil || parts[1] == "" && parts[2] == "":
		return key
	case parts[1] != "" && parts[2] != "":
		return parts[1] + " (branch)"
	}
	return parts[1]
}

func glance(text string) string {
	text = strings.TrimSpace(markup.TrimTags(text))
	start := strings.Join(strings.Fields(clip.Head(text, glanceBytes)), " ")
	if len(text) > glanceBytes {
		start += "…"
	}
	return start
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}
