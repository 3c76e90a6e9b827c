package history

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
)

// Dialogue is a log as its client knows it, to tell whether it took over from another.
type Dialogue struct {
	prompt        []content.Digest
	lines, erased []line
}

type line struct {
	content content.Digest
	output  int // the length of a tool's output
	reply   bool
	brought bool // it came with the first request
}

func (s *Snapshot) Dialogue() (d Dialogue) {
	for _, e := range s.Head {
		d.prompt = append(d.prompt, content.DigestOf(e.Message()))
	}
	for _, x := range s.Erasures {
		d.erased = append(d.erased, line{content: x.Digest, brought: x.Message <= s.arrival()})
	}
	for _, e := range s.Entries {
		if e.Blank || s.LeadsOn(e) || s.IsOwnResult(e) {
			continue
		}
		m := content.WithoutTags(e.Message())
		l := line{content: e.clientDigest(), reply: m.Role == message.RoleAssistant, brought: m.ID <= s.arrival()}
		for _, p := range m.Parts {
			if p.Kind == message.PartToolResult {
				l.output += len(p.Text)
			}
		}
		d.lines = append(d.lines, l)
	}
	return d
}

// arrival returns the newest message of the first request, or zero if that is forgotten.
func (s *Snapshot) arrival() message.ID {
	if len(s.Turns) == 0 || len(s.Turns) >= keptTurns {
		return 0
	}
	return s.Turns[0].After
}

// Continues reports whether d began as a copy of earlier, and has gone on from it.
func (d Dialogue) Continues(earlier Dialogue) bool {
	erased := slices.Concat(d.erased, earlier.erased)
	rest, old := without(d.lines, erased), without(earlier.lines, erased)
	if len(old) > len(rest) || slices.ContainsFunc(rest[len(old):], func(l line) bool { return l.reply && l.brought }) {
		return false
	}
	// The replies that would show it may have been erased.
	handedOver := slices.ContainsFunc(earlier.erased, func(was line) bool {
		return !was.brought && slices.ContainsFunc(slices.Concat(d.lines, d.erased), func(now line) bool { return now.brought && now.content == was.content })
	})
	replies := 0
	for i, was := range old {
		now := rest[i]
		shortened := 0 < now.output && now.output < was.output
		if now.content != was.content && !shortened {
			return false
		}
		if was.reply {
			handedOver, replies = handedOver || now.brought && !was.brought, replies+1
		}
	}
	// A prompt may hold the date, but one exchange alone is too little to go by.
	return handedOver && (replies > 1 || slices.Equal(d.prompt, earlier.prompt))
}

func without(lines, erased []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		return slices.ContainsFunc(erased, func(x line) bool { return x.content == l.content })
	})
}
