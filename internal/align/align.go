// Package align finds how far a caller's history agrees with the log. It changes nothing.
package align

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// Aligner compares histories with a snapshot.
type Aligner struct {
	*history.Snapshot
	Cleaner

	// Parsed says that messages with the same Native have the same parts.
	Parsed bool

	// Unnamed says that the history may be another user's, and OtherPrompt that it also
	// comes with another system prompt or other tools.
	Unnamed, OtherPrompt bool
}

// lacksOnlyReply reports whether all that the history lacks is the latest reply.
func (g Aligner) lacksOnlyReply(a Alignment) bool {
	return a.Last != g.Tail() && len(g.WithoutLatestReply(g.beyond(a))) == 0
}

// beyond returns the entries that the history lacks.
func (g Aligner) beyond(a Alignment) []*history.Entry { return history.After(g.Entries, a.Last) }

// Alignment is how far a history follows the log. It only grows by appending, so
// a copy keeps an earlier state.
type Alignment struct {
	// Shared is how many of the history's first messages the log holds, and Last is the
	// entry at which they end.
	Shared int
	Last   message.ID

	// exact is how many of the shared messages come before any that the client
	// has rewritten.
	exact int

	// Verbatim is how many of the first messages are the first entries, byte for byte.
	Verbatim int

	// Renewed holds known messages that came in a new encoding, Replaced those
	// that came in a new form, and Pinned those that came with a new pin.
	Renewed, Replaced []message.Message
	Pinned            []message.ID

	// Cleared says that some of those replaced hold less of a tool's output.
	Cleared bool

	// claimed holds the erasures whose messages the history has, by index, and
	// erasedCalls the calls of the latest.
	claimed     []int
	erasedCalls []string

	// ours says that the history holds something that only a view would.
	ours bool

	// numbered says that a message other than a reply came with its ID, as from a view.
	numbered bool

	// lacked and held are the hidden messages that the history passes over, and has.
	lacked, held []message.ID
}

// Align reads the history as the originals, as the view, or as an older view,
// whichever explains most of it.
func (g Aligner) Align(body []message.Message) Alignment {
	complete := func(a Alignment) bool { return a.Last == g.Tail() || g.lacksOnlyReply(a) }
	best := g.follow(body, g.Entries, originals)
	// A view proves nothing of what it lacks, so only a known caller may bring one.
	if complete(best) || !g.everEdited() || g.Unnamed {
		return best
	}
	for _, reading := range []reading{currentView, olderView} {
		entries := g.Entries
		if reading == currentView {
			entries = g.Layout.Visible
		}
		a := g.follow(body, entries, reading)
		if complete(a) && a.Shared >= best.Shared && g.isView(a) {
			return a
		}
		if a.Shared > best.Shared && g.isView(a) {
			best = a
		}
	}
	return best
}

// everEdited does not go by the edits, which may have expired with their messages.
func (g Aligner) everEdited() bool { return g.Status.LastNumber > 0 }

type reading int

const (
	originals   reading = iota
	currentView         // lacks what is hidden
	olderView           // may lack what has ever been hidden
)

// follow matches the history against entries for as long as they agree.
func (g Aligner) follow(body []message.Message, entries []*history.Entry, reading reading) Alignment {
	// Other output for the same call may be another conversation's. It counts as
	// shortened only once the history has gone on as the log does.
	var a Alignment
	var beforeDoubt *Alignment
	exact, claimed := true, 0
	for i := 0; i < len(body) && len(entries) > 0; i++ {
		if run := entries[0].Expired(); reading == originals && run.Count > 0 && i == a.Shared {
			n, ok := g.skipExpired(&a, body[i:], run)
			i += n
			if !ok || i == len(body) {
				break
			}
		}
		raw, e := &body[i], entries[0]
		used := -1
		if reading == originals && (e.Marks().OwnTool != "" || e.Marks().Copy != 0) {
			if g.OtherPrompt || g.Unnamed && a.Cleared {
				break // The model wrote this step from text that the history lacks.
			}
			if used = g.recognizeCopy(&a, *raw, entries); used < 0 {
				break
			}
		}
		if used < 0 && g.Parsed && !e.Edited && raw.Native == e.Msg.Native && raw.Role == e.Msg.Role && raw.Native != "" {
			if used = 1; a.Verbatim == i && e.Index == i {
				a.Verbatim++
			}
		}
		if used < 0 {
			used = g.recognize(&a, raw, entries, reading)
		}
		if used < 0 && len(g.Erasures) > 0 {
			used = g.recognizeErased(&a, g.Clean(*raw), e)
		}
		if used < 0 && reading == originals {
			m := g.Clean(*raw)
			change := g.changeOf(m, e)
			if change == shortened && beforeDoubt == nil {
				beforeDoubt = new(a)
				beforeDoubt.claimed = a.claimed[:claimed]
			}
			if change != unrelated {
				m.ID, used = e.Msg.ID, 1
				a.Replaced, a.Cleared = append(a.Replaced, m), a.Cleared || change == shortened
				exact = exact && m.ID == g.Status.Reply
			}
		}
		if used < 0 && e.Optional {
			if entries, i = entries[1:], i-1; len(entries) == 0 {
				a.Last = e.Msg.ID
			}
			continue
		}
		if used < 0 {
			break
		}
		if used == 0 {
			continue
		}
		e = entries[used-1]
		if raw.Pinned && !e.Pinned && (raw.ID == 0 || !e.Unpinned) {
			a.Pinned = append(a.Pinned, e.Msg.ID)
		}
		if reading != originals {
			a.pass(raw, entries[:used])
		}
		a.Shared, a.Last, entries = i+1, e.Msg.ID, entries[used:]
		if e.Msg.Role == message.RoleAssistant || g.IsOwnResult(e) && !g.LeadsOn(e) {
			a.erasedCalls = nil
		}
		if claimed = len(a.claimed); exact {
			a.exact = a.Shared
		}
		if beforeDoubt != nil && !e.Msg.AnswersCall() {
			beforeDoubt = nil
		}
	}
	if beforeDoubt != nil {
		return *beforeDoubt
	}
	a.claimed = a.claimed[:claimed] // What follows the shared messages is read again.
	// Once the newest messages are erased, those that end the log may be in no view.
	if reading != originals && g.EndsInErasure() && !slices.ContainsFunc(g.beyond(a), func(e *history.Entry) bool { return !e.WasHidden }) {
		a.Last = g.Tail()
	}
	return a
}

// recognize returns how many of the first entries a message of the history
// stands for: none if it is a note or a bare reply, and -1 if it is new.
func (g Aligner) recognize(a *Alignment, raw *message.Message, entries []*history.Entry, reading reading) int {
	e := entries[0]
	if content.Same(*raw, e.Message()) {
		return a.renew(e, raw)
	}
	unmarked := g.Unmark(*raw)
	m, marked := g.Strip(unmarked), !content.Same(unmarked, *raw)
	switch same := content.Same(m, e.Message()); {
	case g.IsBare(*raw, m):
		return 0
	case same && marked:
		a.ours = true
		return 1
	case same:
		return a.renew(e, &m)
	case sameButForTags(m, e.Message()):
		return 1
	case !g.everEdited() && !e.AfterGap:
		return -1
	}
	used, ours := matchView(m, entries, reading == olderView)
	if used >= 0 && (ours || marked) {
		a.ours = true
	}
	return used
}

// renew is recognize for a message with the entry's content. It notes a new
// encoding, unless that is a copy of ours, and any label that the log lacks.
func (a *Alignment) renew(e *history.Entry, m *message.Message) int {
	known := e.Message()
	var list *[]message.Message
	switch {
	case content.OtherSpeaker(m, &known):
		return -1
	case e.Blank:
		return 1
	case known.Speaker == "" && m.Speaker != "" || known.Key == "" && m.Key != "" || known.Time.IsZero() && !m.Time.IsZero():
		list = &a.Replaced
	case m.ID == 0 && (m.Native != known.Native || m.Edited != known.Edited):
		list = &a.Renewed
	default:
		return 1
	}
	*list = append(*list, *m)
	(*list)[len(*list)-1].ID = known.ID
	return 1
}

// sameButForTags reports whether m is a reply that was logged before a tag in it
// was known for the user's own.
func sameButForTags(m, logged message.Message) bool {
	bare := content.WithoutTags(m)
	return m.Role == message.RoleAssistant && logged.Role == m.Role && !content.Same(bare, m) &&
		content.DigestOf(bare) == content.DigestOf(logged) && slices.Equal(content.CallIDs(m, message.PartToolCall), content.CallIDs(logged, message.PartToolCall))
}

// skipExpired returns how many messages at the start of a history are the run.
func (g Aligner) skipExpired(a *Alignment, body []message.Message, run history.ExpiredRun) (int, bool) {
	var seen history.ExpiredRun
	for i, raw := range body {
		if m := g.Clean(raw); !g.IsBare(raw, m) && !g.SkipsErased(a, m) {
			seen.Count, seen.Digest = seen.Count+1, seen.Digest+content.ExactDigest(m)
		}
		if seen.Count == run.Count {
			return i + 1, seen.Digest == run.Digest
		}
	}
	return 0, false
}

// SplitSystem parts the leading system messages from the rest.
func SplitSystem(messages []message.Message) (system, body []message.Message) {
	n := 0
	for n < len(messages) && content.Instructs(messages[n]) {
		n++
	}
	return messages[:n], messages[n:]
}
