package inspect

import (
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
)

// reading makes an endpoint of a function that looks at one conversation.
func reading[Answer any](s *server, read func(*contextmgr.Conversation, query) Answer) endpoint {
	return func(r *http.Request, q query) (any, error) {
		var answer Answer
		err := s.source.Read(r.Context(), q.key, func(conv *contextmgr.Conversation) error {
			answer = read(conv, q)
			return nil
		})
		return answer, err
	}
}

type usage struct {
	Revision      int64    `json:"revision"`
	Used          int      `json:"used"`
	Budget        int      `json:"budget"`
	Trigger       int      `json:"trigger"`
	System        int      `json:"system"`
	Tools         int      `json:"tools"`
	Summary       int      `json:"summary"`
	Messages      int      `json:"messages"`
	Estimated     bool     `json:"estimated"`
	Saved         int      `json:"saved"`
	Erasures      int      `json:"erasures"`
	DeferredTools []string `json:"deferred_tools,omitempty"`
	identity
	savings
}

func (s *server) readUsage(conv *contextmgr.Conversation, q query) usage {
	u := conv.Usage()
	return usage{
		Revision: inner(conv).Revision(), Used: u.Used, Budget: u.Budget, Trigger: u.Trigger,
		System: u.System, Tools: u.Tools, Summary: u.Summary, Messages: u.Messages, Estimated: u.Estimated,
		Saved: u.Saved, Erasures: inner(conv).LastErasure().Number, DeferredTools: u.DeferredTools,
		identity: identify(q.key, conv), savings: s.savings(conv, u),
	}
}

// maxEdits matches the number of turns that a conversation remembers.
const maxEdits = 1_000

type history struct {
	Turns []turn `json:"turns"`
	Edits []edit `json:"edits"`
}

type turn struct {
	After     contextmgr.ID `json:"after"`
	Sent      int           `json:"sent"`
	Unmanaged int           `json:"unmanaged"`
}

func readHistory(conv *contextmgr.Conversation, _ query) history {
	h := history{Turns: []turn{}, Edits: []edit{}}
	for _, t := range inner(conv).Usage().Turns {
		h.Turns = append(h.Turns, turn{After: t.After, Sent: t.Sent, Unmanaged: t.Unmanaged})
	}
	edits := conv.Edits()
	for _, e := range edits[max(0, len(edits)-maxEdits):] {
		h.Edits = append(h.Edits, newEdit(e))
	}
	return h
}

type visible struct {
	Message message `json:"message"`
	Tokens  int     `json:"tokens"`
}

func readView(conv *contextmgr.Conversation, q query) page[visible] {
	messages, sizes := peek(conv)
	return paginate(q, len(messages), func(i int) visible {
		item := visible{Message: newMessage(messages[i], q.maxText)}
		if i < len(sizes) {
			item.Tokens = sizes[i]
		}
		return item
	})
}

// peek returns the view's messages and their sizes.
func peek(conv *contextmgr.Conversation) (messages []contextmgr.Message, sizes []int) {
	view, sizes := inner(conv).Peek()
	return view.Messages, sizes
}

type archived struct {
	Message    message `json:"message"`
	Edit       int     `json:"edit"`
	Kind       string  `json:"kind"`
	Reason     string  `json:"reason"`
	Confidence float64 `json:"confidence,omitempty"`
	Saved      int     `json:"saved"`
	Shortened  bool    `json:"shortened"`
	Match      *match  `json:"match,omitempty"`
}

// maxMatches bounds a search of the archive, which ranks its matches.
const maxMatches = 1_000

func readArchive(conv *contextmgr.Conversation, q query) page[archived] {
	var all []contextmgr.Archived
	var view []sentText
	var named contextmgr.ID
	if terms := termsOf(q.search); len(terms) == 1 {
		named = idIn(terms[0])
	}
	ranked := q.search != "" && named == 0
	if !ranked {
		all = slices.DeleteFunc(conv.Archive(), func(a contextmgr.Archived) bool { return named != 0 && a.Message.ID != named })
	} else {
		all, view = conv.Search(q.search, maxMatches), sentTexts(conv.Peek())
	}
	return paginate(q, len(all), func(i int) archived {
		a := all[i]
		item := archived{
			Message: newMessage(a.Message, q.maxText), Edit: a.Edit, Kind: string(a.Kind), Reason: a.Reason,
			Confidence: finite(a.Confidence), Saved: a.Saved, Shortened: a.Shortened,
		}
		if ranked {
			item.Match = newMatch(a.Message, q.search, view)
		}
		return item
	})
}

func (s *server) readEvents(conv *contextmgr.Conversation, q query) page[event] {
	s.events.noticeErasures(q.key, conv)
	kinds, terms := strings.Split(q.kind, ","), termsOf(q.search)
	events := slices.DeleteFunc(s.events.of(q.key), func(e event) bool {
		return q.kind != "" && !slices.Contains(kinds, e.Kind) || count(terms, e.mentions) < len(terms)
	})
	return paginate(q, len(events), func(i int) event { return events[i] })
}

// inner has what the page needs beyond the documented API.
func inner(conv *contextmgr.Conversation) *engine.Conversation { return (*engine.Conversation)(conv) }
