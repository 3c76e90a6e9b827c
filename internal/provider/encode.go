package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Encode returns the body with msgs in place of its history and its system prompt.
func (r *Request) Encode(msgs []contextmgr.Message) ([]byte, error) {
	return r.EncodeOffering(msgs, Offer{})
}

// EncodeOffering is Encode with a tool added to the client's.
func (r *Request) EncodeOffering(msgs []contextmgr.Message, tool Offer) ([]byte, error) {
	if tool.Name == "" && len(tool.Deferred) == 0 && r.ownMarker.key == "" && slices.EqualFunc(msgs, r.Sources, func(m contextmgr.Message, src Source) bool { return !m.Edited && m.Native == src.Native }) {
		return []byte(r.Body), nil
	}
	e := Encoder{Request: r, traits: r.Provider.Traits(), systemKey: r.Provider.SystemKey(r.Root)}
	e.Items = make([]Item, 0, len(msgs)+max(0, r.Root.Get(e.traits.HistoryKey).Len()-len(r.Sources)))
	for i, origin := range r.origins(msgs) {
		if err := e.write(msgs[:i], &msgs[i], origin); err != nil {
			return nil, fmt.Errorf("message %d of %d: %w", i+1, len(msgs), err)
		}
	}
	system, err := e.systemPrompt()
	if err != nil {
		return nil, fmt.Errorf("system prompt: %w", err)
	}
	e.moveMarkers()
	system = e.addMarkers(system)
	r.Provider.Arrange(&e)
	return e.body(system, tool), nil
}

// Share is for [engine.History]. It passes over a text that an earlier release read otherwise.
func (r *Request) Share(message int, native string, source int, text string) {
	src := &r.Sources[message]
	src.Native = native
	if 0 < source && source <= len(src.slots) && len(src.slots[source-1].Text) == len(text) {
		src.slots[source-1].Text = text
	}
}

// Nowhere is the origin of a message that is not in the request.
const Nowhere = -1

// origins finds each message's index in r.Sources. It matches from the end, so
// that among equal messages the answer stays the same as the history grows.
func (r *Request) origins(msgs []contextmgr.Message) []int {
	origins, next := make([]int, len(msgs)), len(r.Sources)
	// first keeps searches that fail from adding up. Making it reads every byte, so it waits for the first of them.
	var first map[string]int
	for i, m := range slices.Backward(msgs) {
		at := next - 1
		if earliest, known := first[m.Native]; m.Native == "" || first != nil && (!known || earliest > at) {
			origins[i] = Nowhere
			continue
		}
		for at >= 0 && r.Sources[at].Native != m.Native {
			at--
		}
		if origins[i] = at; at != Nowhere {
			next = at
			continue
		}
		first = make(map[string]int, next)
		for at := next - 1; at >= 0; at-- {
			first[r.Sources[at].Native] = at
		}
	}
	return origins
}

// Encoder writes one view into a request.
type Encoder struct {
	*Request
	traits    Traits
	systemKey string
	Items     []Item

	// For the message in hand: its changes, what each slot is to hold, and the
	// first cache marker on a block that was taken out.
	Patch  rawjson.Patch
	wanted []Wanted
	Slots  []Wanted // those of the item in hand
	lost   marker
	drafts []Draft

	// PendingTags are the tags that found no place, for the next part that has one.
	PendingTags string

	// system is the prompt for the system field, which came from systemSource
	// unless that is nil. moreSystem is text to add to it.
	system       contextmgr.Message
	systemSource *Source
	moreSystem   []contextmgr.Part
}

func (e *Encoder) write(earlier []contextmgr.Message, m *contextmgr.Message, origin int) error {
	src, err := e.sourceOf(m, origin)
	if err != nil {
		return err
	}
	drafts := e.drafts[:0]
	e.lost = marker{}
	switch {
	case src != nil && src.Outside && e.systemSource == nil:
		e.system, e.systemSource = *m, src
		return nil
	case src != nil && src.Outside || src == nil && e.belongsOutside(m):
		e.moreSystem = append(e.moreSystem, contextmgr.Part{Kind: contextmgr.PartText, Text: m.Text()})
		return nil
	case src == nil:
		drafts, err = e.compose(drafts, *m, earlier)
	case m.Edited:
		drafts, err = e.edit(drafts, src, m)
	default:
		for _, item := range src.Items {
			drafts = append(drafts, Draft{Value: item})
		}
	}
	if err != nil {
		return err
	}
	results := slices.ContainsFunc(m.Parts, func(p contextmgr.Part) bool { return p.Kind == contextmgr.PartToolResult })
	for i, d := range drafts {
		e.Items = append(e.Items, Item{d, m, origin, results && i == 0, src != nil && src.Leads})
	}
	if e.drafts = drafts; e.lost.key != "" && len(drafts) > 0 {
		e.place(e.lost, len(e.Items))
	}
	return nil
}

// sourceOf returns nil for a message with no Native.
func (e *Encoder) sourceOf(m *contextmgr.Message, origin int) (*Source, error) {
	if origin != Nowhere {
		return &e.Sources[origin], nil
	}
	if m.Native == "" {
		return nil, nil
	}
	native, err := rawjson.Parse(m.Native)
	if err == nil {
		rd := newReader(&Request{Provider: e.Provider}, 1)
		if e.Provider.ReadNative(rd, m.Role, native); rd.err == nil && len(rd.Sources) > 0 {
			return &rd.Sources[0], nil
		}
		err = rd.err
	}
	if err != nil {
		err = fmt.Errorf("its Native is not a message of %s: %w", e.traits.Name, err)
	}
	return nil, err
}

// belongsOutside reports whether a message with no Native goes in the system
// field.
func (e *Encoder) belongsOutside(m *contextmgr.Message) bool {
	if e.traits.SystemInHistory {
		return e.systemKey != "" && m.Role == contextmgr.RoleSystem && len(e.Items) == 0
	}
	return m.Role == contextmgr.RoleSystem || m.Role == contextmgr.RoleDeveloper
}

// systemPrompt returns the system field's new value, or "" for none.
func (e *Encoder) systemPrompt() (string, error) {
	if e.systemSource == nil {
		if text := (contextmgr.Message{Parts: e.moreSystem}).Text(); !Blank(text) {
			return e.Provider.ComposeSystem(text), nil
		}
		return "", nil
	}
	if !e.system.Edited && len(e.moreSystem) == 0 {
		return e.systemSource.Native, nil
	}
	e.system.Parts = slices.Concat(e.system.Parts, e.moreSystem)
	drafts, err := e.edit(nil, e.systemSource, &e.system)
	if len(drafts) == 0 {
		return "", err
	}
	return drafts[0].Text(), err
}

// body writes the request with the items as its history, and with system, if it
// is not empty, in its system field.
func (e *Encoder) body(system string, tool Offer) []byte {
	// JSON never holds a NUL, so one can keep the history's place.
	const placeholder = "\x00"
	r := e.Request
	var patch rawjson.Patch
	tool.Deferred.remove(&patch, r, tool)
	patch.Append(tool.list, tool.definition)
	if system != "" {
		patch.Set(r.Root, e.systemKey, system)
	} else if len(r.Sources) > 0 && r.Sources[0].Outside {
		patch.Delete(r.Root, e.systemKey)
	}
	old := r.Root.Get(e.traits.HistoryKey)
	if old.Present() || len(e.Items) > 0 {
		patch.Set(r.Root, e.traits.HistoryKey, placeholder)
	}
	start, end := r.Root.Span()
	before, after, hasHistory := strings.Cut(patch.Apply(r.Root), placeholder)

	const roomForTag = 64
	size := start + len(before) + len(after) + len(r.Body) - end
	for i := range e.Items {
		size += len(e.Items[i].Raw) + len(e.Items[i].Value.Raw()) + roomForTag
	}
	out := append(append(make([]byte, 0, size), r.Body[:start]...), before...)
	if hasHistory {
		out = e.appendHistory(out, old)
	}
	return append(append(out, after...), r.Body[end:]...)
}

// appendHistory writes the items with the indentation that the old history had.
func (e *Encoder) appendHistory(out []byte, old rawjson.Value) []byte {
	// Where an API allows it, a whole history can be one string.
	if len(e.Items) == 1 && e.Items[0].Value.Kind() == rawjson.String && old.Kind() == rawjson.String {
		return e.Items[0].appendTo(out)
	}
	var indent, closing string
	if old.Index(0).Present() {
		const space = " \t\r\n"
		inner := old.Raw()[1 : len(old.Raw())-1]
		indent, closing = inner[:len(inner)-len(strings.TrimLeft(inner, space))], inner[len(strings.TrimRight(inner, space)):]
	}
	out = append(out, '[')
	opened := len(out)
	write := func(d *Draft) {
		if len(out) > opened {
			out = append(out, ',')
		}
		out = d.appendTo(append(out, indent...))
	}
	for _, raw := range e.Ignored {
		write(&Draft{Raw: raw})
	}
	for i := range e.Items {
		write(&e.Items[i].Draft)
	}
	for _, raw := range e.Trailer {
		write(&Draft{Raw: raw})
	}
	return append(append(out, closing...), ']')
}
