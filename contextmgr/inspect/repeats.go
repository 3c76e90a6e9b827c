package inspect

import (
	"net/http"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	searching "github.com/winnow/winnow/internal/search"
)

// repeat is a message that holds words of another, and would keep them if that were erased.
type repeat struct {
	ID      contextmgr.ID `json:"id"`
	Role    string        `json:"role"`
	Excerpt []span        `json:"excerpt"`
}

// readRepeats ranks by the rarity of the words in common, so a secret comes before a greeting.
func (s *server) readRepeats(r *http.Request, q query) (any, error) {
	var answer page[repeat]
	err := s.source.Read(r.Context(), q.key, func(conv *contextmgr.Conversation) error {
		chosen, ok := conv.Message(contextmgr.ID(q.id))
		if !ok {
			return refuse(http.StatusNotFound, "there is no message %d", q.id)
		}
		goes, index, words := inner(conv).ErasedWith(chosen.ID), searching.NewIndex(), ""
		var others []contextmgr.Message
		conv.Find(func(m contextmgr.Message) bool {
			if slices.Contains(goes, m.ID) {
				words += textOf(m) + "\n"
			} else {
				others = append(others, m)
				index.Add(textOf(m))
			}
			return false
		})
		hits := slices.DeleteFunc(index.Search(words), func(hit searching.Hit) bool { return hit.Own == 0 })
		answer = paginate(q, len(hits), func(i int) repeat {
			m := others[hits[i].Document]
			excerpt := wholeWords(searching.Excerpt(textOf(m), words, excerptBytes/2))
			return repeat{ID: m.ID, Role: string(m.Role), Excerpt: markWords(excerpt, matchingWords(excerpt, words))}
		})
		return nil
	})
	return answer, err
}
