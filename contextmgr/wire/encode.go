package wire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Encode returns the body with msgs, usually a view of r.Messages, in place of
// its history and its system prompt. The same input gives the same bytes.
//
// A message is written as its Native. If it is Edited, the parts that changed
// are written into that, parts that are gone are taken out, and text parts with
// no Source are added at its end. A message with no Native is written from its
// text, calls, results and linked images.
//
// Encode then mends what hiding messages has broken: it joins user messages
// where roles must alternate, moves Anthropic's system messages to legal places,
// takes out citations that come after a document that is gone, and moves a cache
// marker whose block is gone to the nearest that is left.
//
// Recent Claude models reject thinking that was written before an edit. For
// them, first remove the reasoning parts of messages up to View.LastEdit, and
// mark those messages Edited.
func (r *Request) Encode(msgs []contextmgr.Message) ([]byte, error) {
	if r.dialect == nil {
		return nil, errors.New("wire: Encode needs a Request from ParseRequest")
	}
	if slices.EqualFunc(msgs, r.sources, func(m contextmgr.Message, src source) bool { return !m.Edited && m.Native == src.native }) {
		return []byte(r.body), nil
	}
	e := encoder{request: r, editor: editor{api: r.API, dialect: r.dialect}, turns: make([]turn, 0, countItems(r, msgs))}
	e.historyKey, e.systemKey = r.dialect.keys(r.root)
	for i, origin := range r.origins(msgs) {
		if err := e.write(msgs[:i], &msgs[i], origin); err != nil {
			return nil, fmt.Errorf("wire: message %d of %d: %w", i+1, len(msgs), err)
		}
	}
	system, err := e.systemPrompt()
	if err != nil {
		return nil, fmt.Errorf("wire: system prompt: %w", err)
	}
	if r.cited {
		e.dropStaleCitations()
	}
	e.moveMarkers()
	e.arrange()
	return e.body(system), nil
}

// countItems guesses how many turns will be written.
func countItems(r *Request, msgs []contextmgr.Message) int {
	items := len(msgs)
	for i := range r.sources {
		items += len(r.sources[i].items) - 1
	}
	return items
}

// nowhere is the origin of a message that is not in the request.
const nowhere = -1

// origins finds each message's index in r.sources. It matches from the end, so
// that among equal messages the answer stays the same as the history grows.
func (r *Request) origins(msgs []contextmgr.Message) []int {
	origins := make([]int, len(msgs))
	i, next := len(msgs)-1, len(r.sources)
	for ; i >= 0 && next > 0 && msgs[i].Native == r.sources[next-1].native; i-- {
		next--
		origins[i] = next
	}
	// Both count from 1, so that zero means none.
	latest, previous := make(map[string]int, next), make([]int, next+1)
	for at := range next {
		native := r.sources[at].native
		previous[at+1], latest[native] = latest[native], at+1
	}
	for ; i >= 0; i-- {
		at := latest[msgs[i].Native]
		for at > next {
			at = previous[at]
		}
		if latest[msgs[i].Native], origins[i] = at, at-1; at > 0 {
			next = at - 1
		}
	}
	return origins
}

// turn is one element of the history being written.
type turn struct {
	draft
	message *contextmgr.Message
	origin  int

	// results says that it holds tool results, and leads that it must be first.
	results, leads bool
}

type encoder struct {
	editor
	request               *Request
	historyKey, systemKey string

	turns  []turn
	drafts []draft

	// system is the prompt for the system field, which came from systemSource
	// unless that is nil. moreSystem is text to add to it.
	system       contextmgr.Message
	systemSource *source
	moreSystem   []contextmgr.Part
}

func (e *encoder) write(earlier []contextmgr.Message, m *contextmgr.Message, origin int) error {
	src, err := e.sourceOf(m, origin)
	if err != nil {
		return err
	}
	drafts := e.drafts[:0]
	e.lost = marker{}
	switch {
	case src != nil && src.outside && e.systemSource == nil:
		e.system, e.systemSource = *m, src
		return nil
	case src != nil && src.outside || src == nil && e.belongsOutside(m):
		e.moreSystem = append(e.moreSystem, contextmgr.Part{Kind: contextmgr.PartText, Text: m.Text()})
		return nil
	case src == nil:
		var raws []string
		raws, err = e.dialect.compose(*m, earlier)
		drafts = appendDrafts(drafts, raws)
	case m.Edited:
		drafts, err = e.edit(drafts, src, m)
	default:
		for _, item := range src.items {
			drafts = append(drafts, draft{item: item})
		}
	}
	if err != nil {
		return err
	}
	results := slices.ContainsFunc(m.Parts, func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartToolResult })
	for i, d := range drafts {
		e.turns = append(e.turns, turn{d, m, origin, results && i == 0, src != nil && src.leads})
	}
	if e.drafts = drafts; e.lost.key != "" && len(drafts) > 0 {
		e.place(e.lost, len(e.turns))
	}
	return nil
}

// sourceOf returns nil for a message with no Native.
func (e *encoder) sourceOf(m *contextmgr.Message, origin int) (*source, error) {
	if origin != nowhere {
		return &e.request.sources[origin], nil
	}
	if m.Native == "" {
		return nil, nil
	}
	native, err := rawjson.Parse(m.Native)
	if err == nil {
		rd := newReader(1)
		if e.dialect.readNative(rd, m.Role, native); rd.err == nil && len(rd.sources) > 0 {
			return &rd.sources[0], nil
		}
		err = rd.err
	}
	if err != nil {
		err = fmt.Errorf("its Native is not a message of %s: %w", e.api, err)
	}
	return nil, err
}

// belongsOutside reports whether a message with no Native goes in the system
// field. Only OpenAI takes system messages in the history on every model.
func (e *encoder) belongsOutside(m *contextmgr.Message) bool {
	if e.api == OpenAIChat || e.api == OpenAIResponses {
		return e.systemKey != "" && m.Role == contextmgr.RoleSystem && len(e.turns) == 0
	}
	return m.Role == contextmgr.RoleSystem || m.Role == contextmgr.RoleDeveloper
}

// systemPrompt returns the system field's new value, or "" for none.
func (e *encoder) systemPrompt() (string, error) {
	if e.systemSource == nil {
		if text := (contextmgr.Message{Parts: e.moreSystem}).Text(); !blank(text) {
			return e.dialect.composeSystem(text), nil
		}
		return "", nil
	}
	if !e.system.Edited && len(e.moreSystem) == 0 {
		return e.systemSource.native, nil
	}
	e.system.Parts = slices.Concat(e.system.Parts, e.moreSystem)
	drafts, err := e.edit(nil, e.systemSource, &e.system)
	if len(drafts) == 0 {
		return "", err
	}
	return drafts[0].text(), err
}
