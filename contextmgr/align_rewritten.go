package contextmgr

import (
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/link"
)

// change is what a client has done to a message that it keeps.
type change int

const (
	unrelated change = iota // it is another message
	restated                // it says the same, with other call IDs or as a reference
	shortened               // it holds less of a tool's output
)

func (g aligner) changeOf(m Message, e *entry) change {
	switch {
	case m.Role != e.msg.Role || e.Blank || otherSpeaker(&m, new(e.message())):
		return unrelated
	case sameButForCallIDs(m, e.message()) || refersTo(m, e.message()) || e.msg.ID == g.status.Reply && sameReply(m, e.message()):
		return restated
	case shortens(m, e.message()) && !pointsTo(m, e.msg.ID):
		return shortened
	}
	return unrelated
}

// sameReply reports whether m is what a client has kept of a reply.
func sameReply(m, reply Message) bool {
	if m.has(PartOpaque) || m.has(PartMedia) {
		return sameButForCallIDs(m, reply) || refersTo(m, reply)
	}
	return !m.Empty() && replyDigest(m) == replyDigest(reply)
}

// refersTo reports whether m names items of the reply, and otherwise holds only
// what the reply does.
func refersTo(m, reply Message) bool {
	isReference := func(p Part) bool { return p.Kind == PartOpaque && p.Name == link.Reference }
	if !slices.ContainsFunc(m.Parts, isReference) || slices.ContainsFunc(reply.Parts, isReference) {
		return false
	}
	return !slices.ContainsFunc(m.Parts, func(p Part) bool {
		if isReference(p) {
			return p.CallID == "" || !strings.Contains(reply.Native, `"`+p.CallID+`"`)
		}
		own := replyDigest(Message{Parts: []Part{p}})
		return !slices.ContainsFunc(reply.Parts, func(q Part) bool {
			return p.Kind == q.Kind && own == replyDigest(Message{Parts: []Part{q}})
		})
	})
}

// shortens reports whether m is old with less of its tools' output.
func shortens(m, old Message) bool {
	isOutputMedia := func(p Part) bool { return p.Kind == PartMedia && p.CallID != "" }
	parts := slices.DeleteFunc(slices.Clone(m.Parts), isOutputMedia)
	oldParts := slices.DeleteFunc(slices.Clone(old.Parts), isOutputMedia)
	lostMedia := len(m.Parts) < len(old.Parts)
	newMedia := slices.ContainsFunc(m.Parts, func(p Part) bool {
		return isOutputMedia(p) && !slices.ContainsFunc(old.Parts, func(q Part) bool { return samePart(p, q) })
	})
	return old.answersCall() && !newMedia && slices.EqualFunc(parts, oldParts, func(p, q Part) bool {
		if (p.Kind == PartToolResult || old.Role == RoleTool) && (lostMedia || len(p.Text) < len(q.Text) || isPlaceholder(p.Text, q.Text) || differsByNote(p.Text, q.Text)) {
			p.Text = q.Text
		}
		return samePart(p, q)
	})
}

// isPlaceholder reports whether text is a few words in the place of old output,
// which may have been shorter still. A redaction would keep one end of it.
func isPlaceholder(text, old string) bool {
	const longest, end = 200, 12
	if len(old) < end {
		return len(text) <= longest
	}
	return len(text) <= longest && !strings.HasPrefix(text, old[:end]) && !strings.HasSuffix(text, old[len(old)-end:])
}

var omission = regexp.MustCompile(`(?i)\b(?:omitted|truncated|collapsed|elided)\b`)

// differsByNote reports whether all that is new in text is a note that something was
// left out. That need not make it shorter: the note may be longer than what it stands
// for, and a client that cuts its own cut again changes only the count.
func differsByNote(text, old string) bool {
	const longest, around = 200, 40
	if text == old {
		return false
	}
	from, to := 0, len(text)
	for from < min(len(text), len(old)) && text[from] == old[from] {
		from++
	}
	for end := len(old); min(to, end) > from && text[to-1] == old[end-1]; end-- {
		to--
	}
	return to-from <= longest && omission.MatchString(text[max(0, from-around):min(len(text), to+around)])
}

// departure describes where a history parts from the log.
func (g aligner) departure(a alignment, system, body []Message) link.Departure {
	d := link.Departure{Shared: len(system) + a.shared, Exact: len(system) + a.exact, Erased: g.status.Labels[link.ErasureLabel] != ""}
	lost := g.withoutLatestReply(g.beyond(a))
	if d.Loses = len(lost) > 0; !d.Loses {
		return d
	}
	rest := body[a.shared:]
	movedOn := len(rest) > len(lost) || slices.ContainsFunc(rest, func(m Message) bool { return m.Role == RoleAssistant })
	d.Closing = movedOn && !slices.ContainsFunc(lost, func(e *entry) bool { return e.msg.Role == RoleAssistant })

	// A request for a title may quote the opening, under a prompt of its own.
	samePrompt := slices.EqualFunc(system, g.head, func(m Message, e *entry) bool {
		return sameContent(g.unmark(m), g.unmark(e.message()))
	})
	d.Related = !d.Closing && (samePrompt || 2*len(body) >= len(g.entries)) && g.sharesExchange(a, body)
	return d
}

// sharesExchange reports whether the history holds any reply of the log's, together
// with the message that it answers.
func (g aligner) sharesExchange(a alignment, body []Message) bool {
	exchanges := map[[2]digest]bool{}
	for i := 1; i < len(body); i++ {
		if body[i].Role != RoleAssistant {
			continue
		}
		if i < a.shared {
			return true
		}
		exchanges[[2]digest{contentDigest(g.clean(body[i-1])), contentDigest(g.clean(body[i]))}] = true
	}
	for i := 1; i < len(g.entries) && len(exchanges) > 0; i++ {
		if m := g.entries[i].message(); m.Role == RoleAssistant && exchanges[[2]digest{contentDigest(g.entries[i-1].message()), contentDigest(m)}] {
			return true
		}
	}
	return false
}
