package contextmgr

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/link"
	"github.com/winnow/winnow/internal/view/markup"
)

// erasure is all that is left of an erased message: enough to keep it out when a
// caller's history still holds it.
type erasure struct {
	Message ID     `json:"message"`
	Digest  digest `json:"digest"`

	// After is the message that it followed. Adrift says that a rewind has taken
	// that place away.
	After  ID   `json:"after,omitempty"`
	Adrift bool `json:"adrift,omitempty"`

	// Calls holds the IDs of its calls, whose results may be still to come.
	Calls []text `json:"calls,omitempty"`
}

func newErasure(m Message, after ID) erasure {
	return erasure{Message: m.ID, Digest: contentDigest(withoutTags(m)), After: after, Calls: erasedCalls(m)}
}

func erasedCalls(m Message) (calls []text) {
	for _, id := range m.callIDs(PartToolCall) {
		calls = append(calls, text(strings.Clone(id)))
	}
	return calls
}

// contentDigest ignores what clients change in a message that they keep.
func contentDigest(m Message) digest {
	fields := []string{string(m.Role)}
	for _, p := range m.Parts {
		if p.Media != nil {
			fields = append(fields, p.Media.Ref)
		} else if p.Kind == PartOpaque {
			fields = append(fields, p.Text, p.CallID)
		}
	}
	return hashOf(fields...) + replyDigest(m)
}

// needsBlank reports whether a request would be invalid with nothing in the place
// of m: a call must have its results, and the last turn must be the user's.
func needsBlank(m Message, newest bool) bool { return m.answersCall() || newest && m.Role == RoleUser }

func blankEntry(m Message, scale scale) *entry {
	blank := Message{ID: m.ID, Role: m.Role, Pinned: m.Pinned, Edited: true}
	for _, p := range m.Parts {
		if p.Kind == PartToolResult {
			blank.Parts = append(blank.Parts, Part{Kind: p.Kind, Text: markup.Erased, CallID: p.CallID, Name: p.Name, Open: p.Open, Failed: p.Failed})
		}
	}
	if blank.Parts == nil {
		blank.Parts = []Part{{Kind: PartText, Text: markup.Erased}}
	}
	e := newEntry(blank, scale)
	e.standing = standing{Blank: true, Optional: !m.answersCall()}
	return e
}

func (l *log) setErasures(erasures []erasure) {
	if len(erasures)+len(l.erasures) > 0 && !reflect.DeepEqual(erasures, l.erasures) {
		l.commit(record{Erasures: new(append([]erasure{}, erasures...))})
	}
}

// noteErasure leaves word of it in a label, which outlasts the messages.
func (l *log) noteErasure() {
	labels := map[string]string{}
	maps.Copy(labels, l.status.Labels)
	labels[link.ErasureLabel] = link.Erasure{Number: l.lastErasure().Number + 1, LastID: int(l.status.LastID)}.String()
	l.update(func(s *status) { s.Labels = labels })
}

func (s *snapshot) lastErasure() link.Erasure {
	return link.ParseErasure(s.status.Labels[link.ErasureLabel])
}

// mayPrecedeErasure reports whether a view that ends with a message can have been
// made before text was erased. A fork's IDs may not have reached its parent's.
func (s *snapshot) mayPrecedeErasure(newest ID) bool {
	x := s.lastErasure()
	return x.Number > 0 && newest <= ID(x.LastID) && ID(x.LastID) <= s.status.LastID
}

func adriftAfter(erasures []erasure, last ID) []erasure {
	erasures = slices.Clone(erasures)
	for i, x := range erasures {
		erasures[i].Adrift = x.Adrift || x.After > last
	}
	return erasures
}

// endsInErasure reports whether an erased message came after the newest entry.
func (s *snapshot) endsInErasure() bool {
	return slices.ContainsFunc(s.erasures, func(x erasure) bool { return !x.Adrift && x.After >= s.tail() })
}

// answersErased reports whether m, if it came next, would answer an erased call.
func (s *snapshot) answersErased(m Message) bool {
	if len(s.erasures) == 0 {
		return false
	}
	for _, id := range m.callIDs(PartToolResult) {
		caller := lastWhere(s.entries, func(e *entry) bool { return slices.Contains(e.message().callIDs(PartToolCall), id) })
		if slices.ContainsFunc(s.erasures, func(x erasure) bool {
			return !x.Adrift && slices.Contains(x.Calls, text(id)) && (caller == nil || caller.msg.ID <= x.After)
		}) {
			return true
		}
	}
	return false
}

func (l *log) eraseOnArrival(m Message) {
	l.setErasures(append(slices.Clone(l.erasures), newErasure(m, l.tail())))
	l.update(func(s *status) { s.LastID = m.ID })
}

// currentIDs takes IDs from the caller, of messages that the log holds or once held.
func (s *snapshot) currentIDs(messages []ID) ([]ID, error) {
	current := slices.Clone(messages)
	for i, id := range messages {
		if id < 1 || id > s.status.LastID {
			return nil, unknownMessage(id)
		}
		if e := s.resolve(id); e != nil {
			current[i] = e.msg.ID
		}
	}
	return current, nil
}

// erasedWith returns all that goes with some messages: the results in which the
// recall tool quoted them, and the whole step of a call or of a sealed result.
// The values are for withoutOldText.
func (s *snapshot) erasedWith(messages []ID) map[ID][]cut {
	gone := map[ID][]cut{}
	for _, id := range messages {
		gone[id] = nil
	}
	for _, st := range groupSteps(s.entries) {
		whole := false
		for _, e := range st.entries {
			if e.msg.answersCall() && quotesAny(e.message().Text(), gone) {
				gone[e.msg.ID] = nil
			}
			if _, is := gone[e.msg.ID]; is {
				whole = whole || slices.ContainsFunc(e.msg.Parts, func(p Part) bool {
					return p.Kind == PartToolCall || p.Kind == PartToolResult && p.Sealed
				})
			}
		}
		for _, e := range st.entries {
			if whole {
				gone[e.msg.ID] = nil
			}
		}
	}
	return gone
}

// applyErase takes sorted IDs, as erasedWith gives them.
func (l *log) applyErase(messages []ID) {
	erased, oldest := map[ID][]cut{}, messages[0]
	for _, id := range messages {
		erased[id] = nil
		if e := l.lookup(id); e != nil && len(e.formerIDs()) > 0 {
			oldest = min(oldest, e.formerIDs()[0])
		}
	}
	isErased := func(id ID) bool {
		_, is := erased[id]
		return is
	}
	l.eraseEntries(isErased)
	gone := func(id ID) bool { return isErased(id) && find(l.entries, id) == nil }

	// Notes stay before the newest step, which may now be an earlier one.
	tail, lastAnchor := l.tail(), ID(0)
	if e := lastWhere(l.entries, func(e *entry) bool { return !e.msg.answersCall() && !e.msg.instructs() }); e != nil {
		lastAnchor = e.msg.ID - 1
	}
	var edits []*edit
	for _, ed := range withoutOldText(l.edits, erased) {
		if ed.Kind == EditRecall && slices.ContainsFunc(ed.Messages, isErased) {
			continue
		}
		ed = ed.without(gone)
		if ed.After >= oldest {
			ed.forgetModelText(oldest)
		}
		ed.After, ed.Needs, ed.Anchor = min(ed.After, tail), min(ed.Needs, tail), min(ed.Anchor, lastAnchor)
		edits = append(edits, ed)
	}
	l.edits, l.ready = edits, nil
	l.proposals = withoutWords(filterSuggestions(l.proposals, func(s suggested) bool { return !isErased(s.Message) }), oldest)
	l.forgetTurnsAfter(tail)
	if isErased(l.status.Reply) {
		l.status.Reply = 0
	}
	l.discardLedgers()
	l.replayEdits()
}

// eraseEntries removes entries or blanks them, and notes their erasures.
func (l *log) eraseEntries(erased func(ID) bool) {
	erasures, newest := slices.Clone(l.erasures), newestEntry(l.entries)
	l.head = slices.DeleteFunc(slices.Clone(l.head), func(e *entry) bool {
		if erased(e.msg.ID) {
			erasures = append(erasures, newErasure(e.message(), -1))
		}
		return erased(e.msg.ID)
	})
	callErased := map[*entry]bool{}
	for _, s := range groupSteps(l.entries) {
		for _, e := range s.entries {
			callErased[e] = erased(s.entries[0].msg.ID) && s.entries[0].msg.has(PartToolCall)
		}
	}
	var expired erasedRun
	gap := false
	for _, e := range l.takeEntries() {
		expired, gap = expired.plus(e.expired().withoutLabels(erased)), gap || e.AfterGap
		if erased(e.msg.ID) {
			if !e.Blank {
				erasures = append(erasures, newErasure(e.message(), l.tail()))
			}
			if callErased[e] || !needsBlank(e.message(), e == newest) {
				gap = true
				continue
			}
			blank := blankEntry(e.message(), e.scale)
			e.setMessage(blank.message())
			e.setMarks(recallMarks{})
			e.standing, e.size = blank.standing, 0
		}
		e.setPast(expired, e.formerIDs(), e.marks())
		e.AfterGap, expired, gap = gap, erasedRun{}, false
		l.addEntry(e)
	}
	l.erasures = erasures
}
