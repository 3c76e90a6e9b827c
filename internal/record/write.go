package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// View is what the record must know of the view that it goes into.
type View struct {
	// Text is all that the view shows, and need not be said again.
	Text string
	// Hidden reports whether a message is out of the view, and Cut whether it is
	// that or shortened.
	Hidden, Cut func(message int) bool

	Count func(text string) int
}

// writer fills a record, in order of worth, until its room is used.
type writer struct {
	View
	*Index
	room int
	// written holds the lists that are done, and listed the lines of the deeds, so that nothing is named twice.
	written, listed string
	// latest is the last hidden message that the lists cover.
	latest int
}

// PlanTokens returns the room that the plan's open items need.
func (x *Index) PlanTokens(v View) int {
	open, _ := x.plan.lines()
	if len(open) == 0 || !v.Cut(x.plan.first) {
		return 0
	}
	return v.cost(append(open, markup.PlanTitle(x.plan.last, x.plan.answer))...)
}

// Write returns a record of about room tokens at most.
func (x *Index) Write(v View, room int) string {
	w := &writer{View: v, Index: x, room: room}
	// A list may take a share of the room, and so many tokens however much room there is.
	most := func(share float64, tokens int) int { return min(tokens, int(share*float64(room))) }
	line := func(d *deed) string { return d.line(x.lastChange) }

	w.listPlan(most(0.05, 100))
	// An attachment that was cut has its own stub.
	w.list(markup.AttachmentsTitle, most(0.2, 300), func(d *deed) string { return "- " + markup.Name(d.answer) + " " + d.name },
		func(d *deed) bool { return d.purpose == attaches && v.Hidden(d.answer) })
	w.list(markup.FailuresTitle, most(0.2, 400), line, func(d *deed) bool { return d.failed && d.purpose > runs && v.Cut(d.answer) })
	w.list(markup.ChangesTitle, most(0.4, 600), line, func(d *deed) bool { return d.changes() && !d.failed && v.Hidden(d.answer) })
	w.list(markup.RunsTitle, most(0.15, 200), line, func(d *deed) bool { return d.purpose == runs && v.Hidden(d.answer) })
	w.list(markup.MissesTitle, most(0.05, 60), line, func(d *deed) bool { return d.purpose == looks && d.failed && v.Cut(d.answer) })
	w.add(markup.ValuesTitle, formatValues(w.chooseValues()))
	w.list(markup.LooksTitle, most(1, 650), w.lookLine, func(d *deed) bool { return d.purpose == looks && !d.failed && v.Cut(d.answer) })

	older := func(d *deed) bool { return d.answer < w.latest && !v.Hidden(d.answer) }
	if slices.ContainsFunc(x.deeds, older) && v.cost(markup.OlderStepsNote) <= w.room {
		w.written += markup.OlderStepsNote
	}
	return x.withoutKnownSecrets(strings.TrimSuffix(w.written, "\n"))
}

func (v View) cost(lines ...string) (tokens int) {
	for _, line := range lines {
		tokens += v.Count(line + "\n")
	}
	return tokens
}

// says reports whether the view or the record has the text already.
func (w *writer) says(text string) bool {
	return strings.Contains(w.listed, text) || strings.Contains(w.written, text) || strings.Contains(w.Text, text)
}

// listPlan adds every open item that the record has room for, and forDone tokens of the others.
func (w *writer) listPlan(forDone int) {
	if len(w.plan.items) == 0 || !w.Cut(w.plan.first) {
		return
	}
	open, done := w.plan.lines()
	title, lines := markup.PlanTitle(w.plan.last, w.plan.answer), slices.Concat(open, done)
	room := min(w.room-w.cost(title), max(w.cost(open...)+forDone, w.cost(lines[0])))
	for i, line := range lines {
		if room -= w.cost(line); room < 0 && i == 0 {
			return
		} else if room < 0 {
			lines = append(lines[:i], fmt.Sprintf("- and %d more, %d of them open", len(lines)-i, max(0, len(open)-i)))
			break
		}
	}
	w.add(title, lines)
}

// list adds the newest of the wanted deeds that fit in most tokens, and one whatever it takes
// if the record has room. It passes over those whose line is empty.
func (w *writer) list(title string, most int, line func(*deed) string, wanted func(*deed) bool) {
	var lines []string
	used := 0
	for _, d := range slices.Backward(w.deeds) {
		if !wanted(d) {
			continue
		}
		next := line(d)
		if next == "" {
			continue
		}
		if used += w.cost(next); used > w.room-w.cost(title) || used > most && lines != nil {
			if lines != nil {
				lines = append(lines, "- earlier ones are not listed")
			}
			break
		}
		if lines, w.listed = append(lines, next), w.listed+next; w.Hidden(d.answer) {
			w.latest = max(w.latest, d.answer)
		}
	}
	slices.Reverse(lines)
	w.add(title, lines)
}

func (w *writer) add(title string, lines []string) {
	if len(lines) > 0 {
		w.written += title + "\n" + strings.Join(lines, "\n") + "\n"
		w.room -= w.cost(title) + w.cost(lines...)
	}
}
