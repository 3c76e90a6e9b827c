package inspect

import (
	"slices"

	"github.com/winnow/winnow/contextmgr"
)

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

func readUsage(r request, conv *contextmgr.Conversation) (any, error) {
	u := conv.Usage()
	return usage{
		Revision: inner(conv).Revision(), Used: u.Used, Budget: u.Budget, Trigger: u.Trigger,
		System: u.System, Tools: u.Tools, Summary: u.Summary, Messages: u.Messages, Estimated: u.Estimated,
		Saved: u.Saved, Erasures: inner(conv).LastErasure().Number, DeferredTools: u.DeferredTools,
		identity: identify(r.key, conv), savings: r.savings(conv, u),
	}, nil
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

type edit struct {
	Number int           `json:"number"`
	Kind   string        `json:"kind"`
	After  contextmgr.ID `json:"after"`
	Count  int           `json:"count"`
	Saved  int           `json:"saved"`
	Undone bool          `json:"undone"`
}

func newEdit(e contextmgr.Edit) edit {
	return edit{Number: e.Number, Kind: string(e.Kind), After: e.After, Count: len(e.Messages), Saved: e.Saved, Undone: e.Undone}
}

func readHistory(_ request, conv *contextmgr.Conversation) (any, error) {
	h := history{Turns: []turn{}, Edits: []edit{}}
	for _, t := range conv.Usage().Turns {
		h.Turns = append(h.Turns, turn{After: t.After, Sent: t.Sent, Unmanaged: t.Unmanaged})
	}
	edits := conv.Edits()
	for _, e := range edits[max(0, len(edits)-maxEdits):] {
		h.Edits = append(h.Edits, newEdit(e))
	}
	return h, nil
}

type explainedEdit struct {
	edit
	shortText
	IDs    []contextmgr.ID `json:"ids"`
	Reason string          `json:"reason"`
}

func readEdits(r request, conv *contextmgr.Conversation) (any, error) {
	edits := conv.Edits()
	slices.Reverse(edits)
	return paginate(r, edits, func(e contextmgr.Edit) explainedEdit {
		return explainedEdit{edit: newEdit(e), shortText: r.shorten(withoutFiller(e.Text)), IDs: firstIDs(e.Messages), Reason: e.Reason}
	}), nil
}

type visible struct {
	Message message `json:"message"`
	Tokens  int     `json:"tokens"`
}

func readView(r request, conv *contextmgr.Conversation) (any, error) {
	view, sizes := inner(conv).Peek()
	shown := paginate(r, view.Messages, func(m contextmgr.Message) visible { return visible{Message: r.message(m)} })
	for i := range shown.Items {
		shown.Items[i].Tokens = sizes[r.offset+i]
	}
	return shown, nil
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

func readArchive(r request, conv *contextmgr.Conversation) (any, error) {
	var all []contextmgr.Archived
	var view []sentText
	switch terms := termsOf(r.search); {
	case len(terms) == 0:
		all = conv.Archive()
	case len(terms) == 1 && idIn(terms[0]) != 0:
		named := idIn(terms[0])
		all = slices.DeleteFunc(conv.Archive(), func(a contextmgr.Archived) bool { return a.Message.ID != named })
	default:
		all, view = conv.Search(r.search, maxMatches), sentTexts(conv.Peek())
	}
	return paginate(r, all, func(a contextmgr.Archived) archived {
		item := archived{
			Message: r.message(a.Message), Edit: a.Edit, Kind: string(a.Kind), Reason: a.Reason,
			Confidence: finite(a.Confidence), Saved: a.Saved, Shortened: a.Shortened,
		}
		if view != nil {
			item.Match = newMatch(a.Message, r.search, view)
		}
		return item
	}), nil
}
