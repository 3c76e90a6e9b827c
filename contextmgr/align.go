package contextmgr

import "slices"

// aligner compares histories with a snapshot.
type aligner struct {
	*snapshot
	cleaner

	// parsed says that messages with the same Native have the same parts.
	parsed bool

	// unnamed says that the history may be another user's, and otherPrompt that it also
	// comes with another system prompt or other tools.
	unnamed, otherPrompt bool
}

// match describes the alignment of a history with so many system messages.
func (g aligner) match(a alignment, system int) Match {
	return Match{Shared: system + a.shared, Last: a.last, Beyond: len(g.beyond(a)), OnlyReply: g.lacksOnlyReply(a)}
}

// lacksOnlyReply reports whether all that the history lacks is the latest reply.
func (g aligner) lacksOnlyReply(a alignment) bool {
	return a.last != g.tail() && len(g.withoutLatestReply(g.beyond(a))) == 0
}

// beyond returns the entries that the history lacks.
func (g aligner) beyond(a alignment) []*entry {
	kept, _ := search(g.entries, a.last+1)
	return g.entries[kept:]
}

// alignment is how far a history follows the log. It only grows by appending, so
// a copy keeps an earlier state.
type alignment struct {
	shared int
	last   ID

	// exact is how many of the shared messages come before any that the client
	// has rewritten.
	exact int

	// verbatim is how many of the first messages are the first entries, byte for byte.
	verbatim int

	// renewed holds known messages that came in a new encoding, replaced those
	// that came in a new form, and pinned those that came with a new pin.
	renewed, replaced []Message
	pinned            []ID

	// cleared says that some of those replaced hold less of a tool's output.
	cleared bool

	// claimed holds the erasures whose messages the history has, by index, and
	// erasedCalls the calls of the latest.
	claimed     []int
	erasedCalls []string

	// ours says that the history holds something that only a view would.
	ours bool

	// numbered says that a message other than a reply came with its ID, as from a view.
	numbered bool

	// lacked and held are the hidden messages that the history passes over, and has.
	lacked, held []ID
}

// align reads the history as the originals, as the view, or as an older view,
// whichever explains most of it.
func (g aligner) align(body []Message) alignment {
	complete := func(a alignment) bool { return a.last == g.tail() || g.lacksOnlyReply(a) }
	best := g.follow(body, g.entries, originals)
	// A view proves nothing of what it lacks, so only a known caller may bring one.
	if complete(best) || len(g.edits) == 0 || g.unnamed {
		return best
	}
	for _, reading := range []reading{currentView, olderView} {
		entries := g.entries
		if reading == currentView {
			entries = g.layout.visible
		}
		a := g.follow(body, entries, reading)
		if complete(a) && a.shared >= best.shared && g.isView(a) {
			return a
		}
		if a.shared > best.shared && g.isView(a) {
			best = a
		}
	}
	return best
}

type reading int

const (
	originals   reading = iota
	currentView         // lacks what is hidden
	olderView           // may lack what has ever been hidden
)

// follow matches the history against entries for as long as they agree.
func (g aligner) follow(body []Message, entries []*entry, reading reading) alignment {
	// Other output for the same call may be another conversation's. It counts as
	// shortened only once the history has gone on as the log does.
	var a alignment
	var beforeDoubt *alignment
	exact, claimed := true, 0
	for i := 0; i < len(body) && len(entries) > 0; i++ {
		if run := entries[0].expired(); reading == originals && run.Count > 0 && i == a.shared {
			n, ok := g.skipExpired(&a, body[i:], run)
			i += n
			if !ok || i == len(body) {
				break
			}
		}
		raw, e := &body[i], entries[0]
		used := -1
		if reading == originals && (e.marks().OwnTool != "" || e.marks().Copy != 0) {
			if g.otherPrompt || g.unnamed && a.cleared {
				break // The model wrote this step from text that the history lacks.
			}
			if used = g.recognizeCopy(&a, *raw, entries); used < 0 {
				break
			}
		}
		if used < 0 && g.parsed && !e.edited && raw.Native == e.msg.Native && raw.Role == e.msg.Role && raw.Native != "" {
			if used = 1; a.verbatim == i && e.index == i {
				a.verbatim++
			}
		}
		if used < 0 {
			used = g.recognize(&a, raw, entries, reading)
		}
		if used < 0 && len(g.erasures) > 0 {
			used = g.recognizeErased(&a, g.clean(*raw), e)
		}
		if used < 0 && reading == originals {
			m := g.clean(*raw)
			change := g.changeOf(m, e)
			if change == shortened && beforeDoubt == nil {
				beforeDoubt = new(a)
				beforeDoubt.claimed = a.claimed[:claimed]
			}
			if change != unrelated {
				m.ID, used = e.msg.ID, 1
				a.replaced, a.cleared = append(a.replaced, m), a.cleared || change == shortened
				exact = exact && m.ID == g.status.Reply
			}
		}
		if used < 0 && e.Optional {
			if entries, i = entries[1:], i-1; len(entries) == 0 {
				a.last = e.msg.ID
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
		if raw.Pinned && !e.pinned && (raw.ID == 0 || !e.unpinned) {
			a.pinned = append(a.pinned, e.msg.ID)
		}
		if reading != originals {
			a.pass(raw, entries[:used])
		}
		a.shared, a.last, entries = i+1, e.msg.ID, entries[used:]
		if e.msg.Role == RoleAssistant || g.isOwnResult(e) && !g.leadsOn(e) {
			a.erasedCalls = nil
		}
		if claimed = len(a.claimed); exact {
			a.exact = a.shared
		}
		if beforeDoubt != nil && !e.msg.answersCall() {
			beforeDoubt = nil
		}
	}
	if beforeDoubt != nil {
		return *beforeDoubt
	}
	a.claimed = a.claimed[:claimed] // What follows the shared messages is read again.
	// Once the newest messages are erased, those that end the log may be in no view.
	if reading != originals && g.endsInErasure() && !slices.ContainsFunc(g.beyond(a), func(e *entry) bool { return !e.wasHidden }) {
		a.last = g.tail()
	}
	return a
}

// recognize returns how many of the first entries a message of the history
// stands for: none if it is a note or a bare reply, and -1 if it is new.
func (g aligner) recognize(a *alignment, raw *Message, entries []*entry, reading reading) int {
	e := entries[0]
	if sameContent(*raw, e.message()) {
		return a.renew(e, raw)
	}
	unmarked := g.unmark(*raw)
	m, marked := g.strip(unmarked), !sameContent(unmarked, *raw)
	switch same := sameContent(m, e.message()); {
	case g.isBare(*raw, m):
		return 0
	case same && marked:
		a.ours = true
		return 1
	case same:
		return a.renew(e, &m)
	case sameButForTags(m, e.message()):
		return 1
	case len(g.edits) == 0 && !e.AfterGap:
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
func (a *alignment) renew(e *entry, m *Message) int {
	known := e.message()
	var list *[]Message
	switch {
	case otherSpeaker(m, &known):
		return -1
	case e.Blank:
		return 1
	case known.Speaker == "" && m.Speaker != "" || known.Key == "" && m.Key != "" || known.Time.IsZero() && !m.Time.IsZero():
		list = &a.replaced
	case m.ID == 0 && (m.Native != known.Native || m.Edited != known.Edited):
		list = &a.renewed
	default:
		return 1
	}
	*list = append(*list, *m)
	(*list)[len(*list)-1].ID = known.ID
	return 1
}

// sameButForTags reports whether m is a reply that was logged before a tag in it
// was known for the user's own.
func sameButForTags(m, logged Message) bool {
	bare := withoutTags(m)
	return m.Role == RoleAssistant && logged.Role == m.Role && !sameContent(bare, m) &&
		contentDigest(bare) == contentDigest(logged) && slices.Equal(m.callIDs(PartToolCall), logged.callIDs(PartToolCall))
}

func otherSpeaker(a, b *Message) bool {
	return a.Speaker != b.Speaker && a.Speaker != "" && b.Speaker != ""
}

// skipExpired returns how many messages at the start of a history are the run.
func (g aligner) skipExpired(a *alignment, body []Message, run erasedRun) (int, bool) {
	var seen erasedRun
	for i, raw := range body {
		if m := g.clean(raw); !g.isBare(raw, m) && !g.skipsErased(a, m) {
			seen = seen.plus(erasedRun{Count: 1, Digest: messageDigest(m)})
		}
		if seen.Count == run.Count {
			return i + 1, seen.Digest == run.Digest
		}
	}
	return 0, false
}

func splitSystem(messages []Message) (system, body []Message) {
	n := 0
	for n < len(messages) && messages[n].instructs() {
		n++
	}
	return messages[:n], messages[n:]
}
