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

// The most of the record's room that each list may take. Values have the rest.
const changesShare, failuresShare, runsShare, looksShare = 0.4, 0.2, 0.15, 0.05

// writer fills a record, in order of worth, until its room is used.
type writer struct {
	View
	room  int
	lines []string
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
	share := func(of float64) int { return int(of * float64(room)) }
	if open, done := x.plan.lines(); len(x.plan.items) > 0 && v.Cut(x.plan.first) {
		items := slices.Concat(open, done)
		w.list(markup.PlanTitle(x.plan.last, x.plan.answer), len(items), w.cost(open...)+share(looksShare), func(i int) string { return items[i] })
	}
	list := func(title string, most int, line func(*deed) string, wanted func(*deed) bool) {
		deeds := x.newest(wanted)
		w.list(title, len(deeds), most, func(i int) string { return line(deeds[i]) })
	}
	listedAsFailed := func(d *deed) bool { return d.failed && v.Cut(d.answer) }
	for _, purposes := range [][]purpose{{writes, acts, plans}, {looks}} {
		// A look that failed, as at a file that is not there, matters least.
		most := share(failuresShare)
		if purposes[0] == looks {
			most /= 4
		}
		list(markup.FailuresTitle, most, (*deed).resultLine, func(d *deed) bool {
			return listedAsFailed(d) && slices.Contains(purposes, d.purpose)
		})
	}
	list(markup.ChangesTitle, share(changesShare), (*deed).resultLine, func(d *deed) bool {
		return d.changes() && v.Hidden(d.first) && !listedAsFailed(d)
	})
	list(markup.RunsTitle, share(runsShare), (*deed).resultLine, func(d *deed) bool { return d.purpose == runs && v.Hidden(d.answer) })

	list(markup.LooksTitle, share(looksShare), (*deed).lookLine, func(d *deed) bool {
		// Fields are listed among the values, under the call that they came from.
		return d.purpose == looks && !d.failed && v.Hidden(d.answer) && !isJSON(d.output)
	})

	w.Text += "\n" + strings.Join(w.lines, "\n")
	w.room -= w.cost(markup.ValuesTitle)
	if values := formatValues(x.chooseValues(w.View, w.room)); len(values) > 0 {
		w.lines = append(append(w.lines, markup.ValuesTitle), values...)
	}
	return x.withoutKnownSecrets(strings.Join(w.lines, "\n"))
}

func (w *writer) cost(lines ...string) (tokens int) {
	for _, line := range lines {
		tokens += w.Count(line + "\n")
	}
	return tokens
}

// list adds the first of n lines that fit in most tokens, and one whatever it takes
// if the record has room. It says how many are left out.
func (w *writer) list(title string, n, most int, line func(int) string) {
	lines := []string{title}
	if slices.Contains(w.lines, title) {
		lines = nil
	}
	used, shown := w.cost(lines...), 0
	for most += used; shown < n; shown++ {
		next := line(shown)
		cost := w.cost(next)
		if used+cost > w.room || used+cost > most && shown > 0 {
			break
		}
		lines, used = append(lines, next), used+cost
	}
	if shown == 0 {
		return
	}
	if more := fmt.Sprintf("- and %d more", n-shown); shown < n {
		lines, used = append(lines, more), used+w.cost(more)
	}
	w.lines, w.room = append(w.lines, lines...), w.room-used
}
