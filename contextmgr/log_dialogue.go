package contextmgr

import (
	"cmp"
	"slices"
)

// dialogue is a log as its client knows it, to tell whether it took over from another.
type dialogue struct {
	prompt        []digest
	lines, erased []line
}

type line struct {
	content digest
	output  int // the length of a tool's output
	reply   bool
	brought bool // it came with the first request
}

func (s *snapshot) dialogue() (d dialogue) {
	for _, e := range s.head {
		d.prompt = append(d.prompt, contentDigest(e.message()))
	}
	for _, x := range s.erasures {
		d.erased = append(d.erased, line{content: x.Digest, brought: x.Message <= s.arrival()})
	}
	for _, e := range s.entries {
		if e.Blank || s.leadsOn(e) || s.isOwnResult(e) {
			continue
		}
		m := withoutTags(e.message())
		l := line{content: cmp.Or(e.marks().Copy, contentDigest(m)), reply: m.Role == RoleAssistant, brought: m.ID <= s.arrival()}
		for _, p := range m.Parts {
			if p.Kind == PartToolResult {
				l.output += len(p.Text)
			}
		}
		d.lines = append(d.lines, l)
	}
	return d
}

// arrival returns the newest message of the first request, or zero if that is forgotten.
func (s *snapshot) arrival() ID {
	if len(s.turns) == 0 || len(s.turns) >= keptTurns {
		return 0
	}
	return s.turns[0].After
}

func (d dialogue) continues(earlier dialogue) bool {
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
