package align

import (
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/history"
)

// change is what a client has done to a message that it keeps.
type change int

const (
	unrelated change = iota // it is another message
	restated                // it says the same, with other call IDs or as a reference
	shortened               // it holds less of a tool's output
)

func (g Aligner) changeOf(m message.Message, e *history.Entry) change {
	switch {
	case m.Role != e.Msg.Role || e.Blank || content.OtherSpeaker(&m, new(e.Message())):
		return unrelated
	case content.SameButForCallIDs(m, e.Message()) || refersTo(m, e.Message()) || e.Msg.ID == g.Status.Reply && SameReply(m, e.Message()):
		return restated
	case g.shortens(m, e.Message()) && !pointsTo(m.Parts, e.Msg.ID):
		return shortened
	}
	return unrelated
}

// SameReply reports whether m is what a client has kept of a reply.
func SameReply(m, reply message.Message) bool {
	if content.Has(m, message.PartOpaque) || content.Has(m, message.PartMedia) {
		return content.SameButForCallIDs(m, reply) || refersTo(m, reply)
	}
	return !m.Empty() && content.ReplyDigest(m) == content.ReplyDigest(reply)
}

// refersTo reports whether m names items of the reply, and otherwise holds only
// what the reply does.
func refersTo(m, reply message.Message) bool {
	isReference := func(p message.Part) bool { return p.Kind == message.PartOpaque && p.Name == content.Reference }
	if !slices.ContainsFunc(m.Parts, isReference) || slices.ContainsFunc(reply.Parts, isReference) {
		return false
	}
	return !slices.ContainsFunc(m.Parts, func(p message.Part) bool {
		if isReference(p) {
			return p.CallID == "" || !strings.Contains(reply.Native, `"`+p.CallID+`"`)
		}
		own := content.ReplyDigest(message.Message{Parts: []message.Part{p}})
		return !slices.ContainsFunc(reply.Parts, func(q message.Part) bool {
			return p.Kind == q.Kind && own == content.ReplyDigest(message.Message{Parts: []message.Part{q}})
		})
	})
}

// Clients clear old tool output to save room, which leaves summaries of it true, and
// redact it to be rid of it. Whatever is not plainly the first is taken for the second.

const shortText = 200 // bytes: a placeholder, a note of a cut, or one value

var (
	omission = regexp.MustCompile(`(?i)\b(?:omitted|truncated|collapsed|elided|cleared|pruned|compacted)\b|output.masked`)
	mask     = regexp.MustCompile(`(?i)redact|\*\*\*|xxx|###|[█•]`)
	count    = regexp.MustCompile(`^[\d,.]+$`)
	value    = regexp.MustCompile(`\w*\d\w*`)
)

// shortens reports whether m is old with some of its tools' output cleared.
func (g Aligner) shortens(m, old message.Message) bool {
	isOutputMedia := func(p message.Part) bool { return p.Kind == message.PartMedia && p.CallID != "" }
	parts := slices.DeleteFunc(slices.Clone(m.Parts), isOutputMedia)
	oldParts := slices.DeleteFunc(slices.Clone(old.Parts), isOutputMedia)
	lostMedia := len(m.Parts) < len(old.Parts)
	newMedia := slices.ContainsFunc(m.Parts, func(p message.Part) bool {
		return isOutputMedia(p) && !slices.ContainsFunc(old.Parts, func(q message.Part) bool { return content.SamePart(p, q) })
	})
	return content.AnswersCall(old) && !newMedia && slices.EqualFunc(parts, oldParts, func(p, q message.Part) bool {
		if (p.Kind == message.PartToolResult || old.Role == message.RoleTool) && (lostMedia && strings.Contains(p.Text, q.Text) || g.clears(p.Text, q.Text)) {
			p.Text = q.Text
		}
		return content.SamePart(p, q)
	})
}

// clears reports whether text is a placeholder for old, or old cut with a note that says so.
// With no name, clearing takes the summaries too, so there any shorter text will do.
func (g Aligner) clears(text, old string) bool {
	const around, keptEnd = 40, 12
	from, added, removed := difference(text, old)
	if text == old || gains(mask, text, old) || len(removed) <= shortText && g.notesRepeat(removed) && !g.Unnamed {
		return false
	}
	placeholder := len(text) <= shortText && from < keptEnd && len(text)-from-len(added) < keptEnd
	// The note may be longer than what it stands for, and a second cut may change only its count.
	isNote := gains(omission, text, old) || omission.MatchString(added) || count.MatchString(added)
	noted := isNote && len(added) <= shortText && omission.MatchString(text[max(0, from-around):min(len(text), from+len(added)+around)])
	return placeholder || noted || len(text) < len(old) && (g.Unnamed || gains(omission, text, old))
}

// notesRepeat reports whether a model has copied a short text, or a value in it, into a note.
func (g Aligner) notesRepeat(text string) bool {
	const shortest = 4
	return slices.ContainsFunc(append(value.FindAllString(text, -1), strings.TrimSpace(text)), func(piece string) bool {
		return len(piece) >= shortest && slices.ContainsFunc(g.ModelNotes(true), func(note string) bool { return strings.Contains(note, piece) })
	})
}

// IsMasked reports whether m is old with a mask, a label in brackets or nothing in place of some text.
func IsMasked(m, old message.Message) bool {
	text, oldText := content.Searchable(m), content.Searchable(old)
	_, added, _ := difference(text, oldText)
	label := added == "" || strings.ContainsAny(added[:1], "[<*") && len(added) < len(text)
	return m.Role == old.Role && text != oldText && (label || gains(mask, text, oldText))
}

// difference returns where two texts part, and what each has before they meet again.
func difference(text, old string) (from int, added, removed string) {
	for from < min(len(text), len(old)) && text[from] == old[from] {
		from++
	}
	added, removed = text[from:], old[from:]
	for added != "" && removed != "" && added[len(added)-1] == removed[len(removed)-1] {
		added, removed = added[:len(added)-1], removed[:len(removed)-1]
	}
	return from, added, removed
}

func gains(pattern *regexp.Regexp, text, old string) bool {
	now := len(pattern.FindAllStringIndex(text, -1))
	return now > 0 && now > len(pattern.FindAllStringIndex(old, now))
}
