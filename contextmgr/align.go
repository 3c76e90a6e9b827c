package contextmgr

// aligner compares histories with a snapshot.
type aligner struct {
	*snapshot
	cleaner

	// parsed says that messages with the same Native have the same parts.
	parsed bool
}

// match describes the alignment of a history with so many system messages.
func (g aligner) match(a alignment, system int) Match {
	kept, _ := search(g.entries, a.last+1)
	return Match{Shared: system + a.shared, Last: a.last, Beyond: len(g.entries) - kept, OnlyReply: g.onlyReplyAfter(a.last)}
}

// alignment is how far a history follows the log.
type alignment struct {
	shared int
	last   ID

	// renewed holds known messages that came in a new encoding, and pinned those
	// that came with a new pin.
	renewed []Message
	pinned  []ID

	// ours says that the history holds something that only a view would.
	ours bool
}

// align reads the history as the originals, as the view, or as an older view,
// whichever explains most of it.
func (g aligner) align(body []Message) alignment {
	complete := func(a alignment) bool { return a.last == g.tail() || g.onlyReplyAfter(a.last) }
	best := g.follow(body, g.entries, originals)
	if complete(best) || len(g.edits) == 0 {
		return best
	}
	for _, reading := range []reading{currentView, olderView} {
		entries := g.entries
		if reading == currentView {
			entries = g.layout.visible
		}
		a := g.follow(body, entries, reading)
		if complete(a) && a.shared >= best.shared {
			return a
		}
		if a.ours && a.shared > best.shared {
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
	var a alignment
	for i := 0; i < len(body) && len(entries) > 0; i++ {
		if run := entries[0].erased(); reading == originals && run.Count > 0 && i == a.shared {
			n, ok := g.skipErased(body[i:], run)
			i += n
			if !ok || i == len(body) {
				break
			}
		}
		used := g.recognize(&a, &body[i], entries, reading)
		if used < 0 {
			break
		}
		if used > 0 {
			e := entries[used-1]
			if body[i].Pinned && !e.msg.Pinned && (body[i].ID == 0 || !e.unpinned) {
				a.pinned = append(a.pinned, e.msg.ID)
			}
			a.shared, a.last, entries = i+1, e.msg.ID, entries[used:]
		}
	}
	return a
}

// recognize returns how many of the first entries a message of the history
// stands for: none if it is a note or a bare reply, and -1 if it is new.
func (g aligner) recognize(a *alignment, raw *Message, entries []*entry, reading reading) int {
	e := entries[0]
	if g.parsed && !e.msg.Edited && raw.Native == e.msg.Native && raw.Role == e.msg.Role && raw.Native != "" {
		return 1
	}
	if sameContent(*raw, e.msg) {
		a.renew(e, raw)
		return 1
	}
	unmarked := g.unmark(*raw)
	m, marked := g.strip(unmarked), !sameContent(unmarked, *raw)
	switch same := sameContent(m, e.msg); {
	case g.isBare(*raw, m):
		return 0
	case same && marked:
		a.ours = true
		return 1
	case same:
		a.renew(e, &m)
		return 1
	case len(g.edits) == 0:
		return -1
	}
	used, ours := matchView(m, entries, reading == olderView)
	if used >= 0 && (ours || marked) {
		a.ours = true
	}
	return used
}

// renew notes a known message's new encoding, unless it is a copy of ours.
func (a *alignment) renew(e *entry, m *Message) {
	if m.ID == 0 && (m.Native != e.msg.Native || m.Edited != e.msg.Edited) {
		a.renewed = append(a.renewed, *m)
		a.renewed[len(a.renewed)-1].ID = e.msg.ID
	}
}

// skipErased returns how many messages at the start of a history are the run.
func (g aligner) skipErased(body []Message, run erasedRun) (int, bool) {
	var seen erasedRun
	for i, raw := range body {
		if m := g.clean(raw); !g.isBare(raw, m) {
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
