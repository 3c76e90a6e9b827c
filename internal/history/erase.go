package history

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/view/markup"
)

// Erasure is all that is left of an erased message: enough to keep it out when a
// caller's history still holds it.
type Erasure struct {
	Message message.ID     `json:"message"`
	Digest  content.Digest `json:"digest"`

	// After is the message that it followed. Adrift says that a rewind has taken
	// that place away.
	After  message.ID `json:"after,omitempty"`
	Adrift bool       `json:"adrift,omitempty"`

	// Calls holds the IDs of its calls, whose results may be still to come.
	Calls []Text `json:"calls,omitempty"`
}

func (e *Entry) erasure(after message.ID) Erasure {
	return Erasure{Message: e.Msg.ID, Digest: e.clientDigest(), After: after, Calls: ErasedCalls(e.Message())}
}

// ErasedCalls returns the Calls of m's erasure.
func ErasedCalls(m message.Message) (calls []Text) {
	for _, id := range content.CallIDs(m, message.PartToolCall) {
		calls = append(calls, Text(strings.Clone(id)))
	}
	return calls
}

// NeedsBlank reports whether a request would be invalid with nothing in the place
// of m: a call must have its results, and the last turn must be the user's.
func NeedsBlank(m message.Message, newest bool) bool {
	return content.AnswersCall(m) || newest && m.Role == message.RoleUser
}

// BlankEntry keeps the place of m, with none of its text.
func BlankEntry(m message.Message, scale Scale) *Entry {
	blank := message.Message{ID: m.ID, Role: m.Role, Pinned: m.Pinned, Edited: true}
	for _, p := range m.Parts {
		if p.Kind == message.PartToolResult {
			blank.Parts = append(blank.Parts, message.Part{Kind: p.Kind, Text: markup.Erased, CallID: p.CallID, Name: p.Name, Open: p.Open, Failed: p.Failed})
		}
	}
	if blank.Parts == nil {
		blank.Parts = []message.Part{{Kind: message.PartText, Text: markup.Erased}}
	}
	e := NewEntry(blank, scale)
	e.standing = standing{Blank: true, Optional: !content.AnswersCall(m)}
	return e
}

func (l *Log) SetErasures(erasures []Erasure) {
	if len(erasures)+len(l.Erasures) > 0 && !reflect.DeepEqual(erasures, l.Erasures) {
		l.Commit(Change{Erasures: new(append([]Erasure{}, erasures...))})
	}
}

// erasureLabel holds the [LastErasure]. It outlasts the messages.
const erasureLabel = "winnow/erasure"

// LastErasure tells other replicas, and replies that are under way, that text has gone.
type LastErasure struct {
	// Number counts a conversation's erasures from 1. LastID is the highest ID that it
	// had given out by then.
	Number, LastID int
}

// NoteErasure advances the [LastErasure].
func (l *Log) NoteErasure() {
	l.Update(func(s *Status) { s.Labels.Set(erasureLabel, fmt.Sprint(s.LastErasure().Number+1, int(s.LastID))) })
}

func (s Status) LastErasure() (last LastErasure) {
	if label := s.Labels[erasureLabel]; label != "" {
		_, _ = fmt.Sscan(label, &last.Number, &last.LastID) // One that cannot be read counts as none.
	}
	return last
}

// MayPrecedeErasure reports whether a view that ends with a message can have been
// made before text was erased. A fork's IDs may not have reached its parent's.
func (s *Snapshot) MayPrecedeErasure(newest message.ID) bool {
	x := s.Status.LastErasure()
	return x.Number > 0 && newest <= message.ID(x.LastID) && message.ID(x.LastID) <= s.Status.LastID
}

// EndsInErasure reports whether an erased message came after the newest entry.
func (s *Snapshot) EndsInErasure() bool {
	return slices.ContainsFunc(s.Erasures, func(x Erasure) bool { return !x.Adrift && x.After >= s.Tail() })
}

// AnswersErased reports whether m, if it came next, would answer an erased call.
func (s *Snapshot) AnswersErased(m message.Message) bool {
	if len(s.Erasures) == 0 {
		return false
	}
	for _, id := range content.CallIDs(m, message.PartToolResult) {
		caller := LastWhere(s.Entries, func(e *Entry) bool { return slices.Contains(content.CallIDs(e.Message(), message.PartToolCall), id) })
		if slices.ContainsFunc(s.Erasures, func(x Erasure) bool {
			return !x.Adrift && slices.Contains(x.Calls, Text(id)) && (caller == nil || caller.Msg.ID <= x.After)
		}) {
			return true
		}
	}
	return false
}

// EraseOnArrival keeps only the erasure of a message that was about to be added.
func (l *Log) EraseOnArrival(m message.Message) {
	l.SetErasures(append(slices.Clone(l.Erasures), NewEntry(m, Scale{}).erasure(l.Tail())))
	l.Update(func(s *Status) { s.LastID = m.ID })
}

// ErasedWith returns, in order, all that goes with some messages: the results in which
// the recall tool quoted them, and the whole step of a call or of a sealed result.
func (s *Snapshot) ErasedWith(messages ...message.ID) []message.ID {
	gone := setOf(messages)
	takesItsStep := func(e *Entry) bool {
		return gone[e.Msg.ID] && slices.ContainsFunc(e.Msg.Parts, func(p message.Part) bool {
			return p.Kind == message.PartToolCall || p.Kind == message.PartToolResult && p.Sealed
		})
	}
	for _, step := range GroupSteps(s.Entries) {
		for _, e := range step.Entries {
			if e.Msg.AnswersCall() && QuotesAny(e.Message().Text(), gone) {
				gone[e.Msg.ID] = true
			}
		}
		if step.Any(takesItsStep) {
			maps.Copy(gone, setOf(IDsOf(step.Entries)))
		}
	}
	return slices.Sorted(maps.Keys(gone))
}

// Erase removes messages, as ErasedWith gives them, and all that was derived from them.
func (l *Log) Erase(messages []message.ID) {
	l.startPurge()
	noStubs, oldest := map[message.ID][]Cut{}, messages[0]
	for _, id := range messages {
		noStubs[id] = nil
		if e := l.Lookup(id); e != nil {
			oldest = min(oldest, e.firstID())
		}
	}
	erased := setOf(messages).has
	l.eraseEntries(erased)

	// Notes stay before the newest step, which may now be an earlier one.
	tail, lastAnchor := l.Tail(), message.ID(0)
	if e := LastWhere(l.Entries, func(e *Entry) bool { return !e.Msg.AnswersCall() && !e.Msg.Instructs() }); e != nil {
		lastAnchor = e.Msg.ID - 1
	}
	l.reviseEdits(func(ed *Edit) *Edit {
		if ed = ed.withoutOldText(noStubs); ed == nil || ed.Kind == EditRecall && slices.ContainsFunc(ed.Messages, erased) {
			return nil
		}
		ed = ed.Without(func(id message.ID) bool { return erased(id) && Find(l.Entries, id) == nil })
		if ed.After >= oldest {
			ed.forgetModelText(oldest)
		}
		ed.After, ed.Needs, ed.Anchor = min(ed.After, tail), min(ed.Needs, tail), min(ed.Anchor, lastAnchor)
		return ed
	})
	l.Proposals, l.Ready = WithoutWords(ProposalsWithout(l.Proposals, erased), oldest), nil
	l.forgetTurnsAfter(tail)
	if erased(l.Status.Reply) {
		l.Status.Reply = 0
	}
	l.discardRecords()
}

// eraseEntries removes entries or blanks them, and notes their erasures.
func (l *Log) eraseEntries(erased func(message.ID) bool) {
	erasures, newest := slices.Clone(l.Erasures), NewestEntry(l.Entries)
	l.Head = slices.DeleteFunc(slices.Clone(l.Head), func(e *Entry) bool {
		if erased(e.Msg.ID) {
			erasures = append(erasures, e.erasure(-1))
		}
		return erased(e.Msg.ID)
	})
	callErased := map[*Entry]bool{}
	for _, s := range GroupSteps(l.Entries) {
		for _, e := range s.Entries {
			callErased[e] = erased(s.Entries[0].Msg.ID) && s.Entries[0].Msg.Has(message.PartToolCall)
		}
	}
	var expired ExpiredRun
	gap := false
	for _, e := range l.takeEntries() {
		expired, gap = expired.plus(e.Expired().withoutLabels(erased)), gap || e.AfterGap
		if erased(e.Msg.ID) {
			if !e.Blank {
				erasures = append(erasures, e.erasure(l.Tail()))
			}
			if callErased[e] || !NeedsBlank(e.Message(), e == newest) {
				gap = true
				continue
			}
			blank := BlankEntry(e.Message(), e.Scale)
			e.setMessage(blank.Message())
			e.SetMarks(RecallMarks{})
			e.standing, e.Size = blank.standing, 0
		}
		e.setRare(expired, e.formerIDs(), e.Marks())
		e.AfterGap, expired, gap = gap, ExpiredRun{}, false
		l.addEntry(e)
	}
	l.Erasures = erasures
}
