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

// limit is the most that a list may take: a share of the room, and so many tokens
// however much room there is.
type limit struct {
	share  float64
	tokens int
}

var (
	doneLimit     = limit{0.05, 100}
	failuresLimit = limit{0.2, 400}
	missesLimit   = limit{0.05, 60} // a look that failed, as at a file that is not there
	changesLimit  = limit{0.4, 600}
	runsLimit     = limit{0.15, 200}
	looksLimit    = limit{1, 650}
)

func (l limit) of(room int) int { return min(l.tokens, int(l.share*float64(room))) }

// writer fills a record, in order of worth, until its room is used.
type writer struct {
	View
	room  int
	lines []string

	// listed holds the values and the looks so far, so that nothing is named twice.
	listed string

	// latest is the last hidden message that the lists cover.
	latest int
}

// PlanTokens returns the room that the plan's open items need.
func (x *Index) PlanTokens(v View) int {
	open, _ := x.plan.lines()
	if len(open) == 0 || !v.Cut(x.plan.first) {
		return 0
	}
	w := writer{View: v}
	return w.cost(append(open, markup.PlanTitle(x.plan.last, x.plan.answer))...)
}

// Write returns a record of about room tokens at most.
func (x *Index) Write(v View, room int) string {
	w := &writer{View: v, room: room}
	if open, done := x.plan.lines(); len(x.plan.items) > 0 && v.Cut(x.plan.first) {
		items := slices.Concat(open, done)
		title := markup.PlanTitle(x.plan.last, x.plan.answer)
		lines, left := w.fitting(title, len(items), w.cost(open...)+doneLimit.of(room), func(i int) string { return items[i] })
		if left > 0 && len(lines) > 0 {
			lines = append(lines, fmt.Sprintf("- and %d more", left))
		}
		w.add(title, lines)
	}
	w.listAttachments(x.attachments, room)
	deeds := x.newest()
	line := func(d *deed) string { return d.line(x.lastChange) }
	list := func(title string, most limit, wanted func(*deed) bool) {
		w.list(title, slices.DeleteFunc(slices.Clone(deeds), func(d *deed) bool { return !wanted(d) }), most.of(room), line)
	}
	list(markup.FailuresTitle, failuresLimit, func(d *deed) bool { return d.failed && d.purpose > runs && v.Cut(d.answer) })
	list(markup.ChangesTitle, changesLimit, func(d *deed) bool { return d.changes() && !d.failed && v.Hidden(d.answer) })
	list(markup.RunsTitle, runsLimit, func(d *deed) bool { return d.purpose == runs && v.Hidden(d.answer) })
	list(markup.MissesTitle, missesLimit, func(d *deed) bool { return d.failed && d.purpose == looks && v.Cut(d.answer) })

	w.Text += "\n" + strings.Join(w.lines, "\n")
	values := formatValues(x.chooseValues(w.View, w.room-w.cost(markup.ValuesTitle)))
	w.add(markup.ValuesTitle, values)
	w.listed, line = strings.Join(values, "\n"), w.lookLine
	list(markup.LooksTitle, looksLimit, func(d *deed) bool {
		return d.purpose == looks && !d.failed && v.Cut(d.answer)
	})

	older := func(d *deed) bool { return d.answer < w.latest && !v.Hidden(d.answer) }
	if note := markup.OlderStepsNote; slices.ContainsFunc(deeds, older) && w.cost(note) <= w.room {
		w.lines = append(w.lines, note)
	}
	return x.withoutKnownSecrets(strings.Join(w.lines, "\n"))
}

func (w *writer) cost(lines ...string) (tokens int) {
	for _, line := range lines {
		tokens += w.Count(line + "\n")
	}
	return tokens
}

// list adds the newest deeds that fit, in the order that they happened.
func (w *writer) list(title string, deeds []*deed, most int, line func(*deed) string) {
	lines, left := w.fitting(title, len(deeds), most, func(i int) string { return line(deeds[i]) })
	if len(lines) == 0 {
		return
	}
	if left > 0 {
		lines = append(lines, "- earlier ones are not listed")
	}
	slices.Reverse(lines)
	w.add(title, lines)
	if i := slices.IndexFunc(deeds, func(d *deed) bool { return w.Hidden(d.answer) }); i >= 0 {
		w.latest = max(w.latest, deeds[i].answer)
	}
}

// fitting returns the first of n lines that fit in most tokens, and one whatever it
// takes if the record has room. It passes over those that are empty.
func (w *writer) fitting(title string, n, most int, line func(int) string) (lines []string, left int) {
	used, room := 0, w.room-w.cost(title)
	for i := range n {
		next := line(i)
		if next == "" {
			continue
		}
		if used += w.cost(next); used > room || used > most && len(lines) > 0 {
			return lines, n - i
		}
		lines = append(lines, next)
	}
	return lines, 0
}

func (w *writer) add(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	w.lines, w.room = append(append(w.lines, title), lines...), w.room-w.cost(title)-w.cost(lines...)
}
