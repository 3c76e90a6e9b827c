package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

// However much room there is, the values of one text get so many tokens, and so do
// all those that the agent can have again. Recall has the rest.
const sourceTokens, repeatableTokens = 600, 120

// mostMisses is how many facts may fail to fit before the list counts as full.
const mostMisses = 20

// column is a field with one value, which several items may share.
type column struct{ field, value string }

type quotation struct {
	owner
	phrase string
}

func (o owner) list() owner { return owner{source: o.source, object: o.object} }

// choice is the facts that are to be listed.
type choice struct {
	facts         map[*fact]bool
	owners, lists map[owner]bool
	phrases       map[quotation]bool
	columns       map[column]bool
	spent         map[*source]int

	ofOwner  map[owner][]*fact
	ofColumn map[column][]*fact
}

// chooseValues returns the best facts of the messages that are cut, for about room tokens.
func (x *Index) chooseValues(v View, room int) []*fact {
	c := &choice{
		facts: map[*fact]bool{}, owners: map[owner]bool{}, lists: map[owner]bool{}, phrases: map[quotation]bool{},
		columns: map[column]bool{}, spent: map[*source]int{}, ofOwner: map[owner][]*fact{}, ofColumn: map[column][]*fact{},
	}
	facts := slices.DeleteFunc(slices.Collect(maps.Values(x.facts)), func(f *fact) bool {
		// What a command printed is stale once it has run again.
		run := x.deeds[f.name]
		return !v.Cut(f.message) || run != nil && run.purpose == runs && run.answer != f.message
	})
	if len(facts) == 0 || room <= 0 {
		return nil
	}
	said := map[string]bool{}
	x.noteSaid(v.Text, said)
	x.rank(facts, maps.Clone(said))
	for _, f := range facts {
		if at := (column{f.field, f.value}); f.field != "" {
			c.ofOwner[f.owner], c.ofColumn[at] = append(c.ofOwner[f.owner], f), append(c.ofColumn[at], f)
		}
	}
	repeatableRoom, misses := min(repeatableTokens, room/4), map[bool]int{}
	for _, f := range facts {
		if c.facts[f] || misses[f.repeatable] >= mostMisses || c.spent[f.source] >= sourceTokens || f.phrase != "" && !x.isNews(f, c, said) {
			continue
		}
		group := c.with(f)
		text := c.addition(group)
		cost := v.Count(text)
		if cost > room || f.repeatable && cost > repeatableRoom {
			misses[f.repeatable]++
			continue
		}
		if room -= cost; f.repeatable {
			repeatableRoom -= cost
		}
		c.spent[f.source] += cost
		x.noteSaid(text, said)
		for _, g := range group {
			c.facts[g], c.owners[g.owner], c.columns[column{g.field, g.value}] = true, true, true
			c.lists[g.list()], c.phrases[quotation{g.owner, g.phrase}] = true, true
		}
	}
	return slices.SortedFunc(maps.Keys(c.facts), func(a, b *fact) int { return a.order - b.order })
}

// fewCodes is how many a command may print before they are a listing, as of dates and
// hashes, in which only those stand out that somebody uses.
const fewCodes = 3

// isNews reports whether a phrase adds anything.
func (x *Index) isNews(f *fact, c *choice, said map[string]bool) bool {
	if f.repeatable {
		return !said[f.value] && (f.size <= fewCodes || x.used[f.value] > f.age)
	}
	return !c.phrases[quotation{f.owner, f.phrase}] && (f.whole || !said[f.value])
}

func (x *Index) noteSaid(text string, said map[string]bool) {
	for _, token := range tokens(text) {
		if _, known := x.used[token]; known {
			said[token] = true
		}
	}
}

// with returns f and the facts that must come with it. A field is listed for every
// listed item that has it with that value, or the others would seem to differ.
func (c *choice) with(f *fact) []*fact {
	group := []*fact{f}
	if !c.owners[f.owner] {
		for _, g := range c.ofOwner[f.owner] {
			if g != f && (g.first || c.columns[column{g.field, g.value}]) {
				group = append(group, g)
			}
		}
	}
	if at := (column{f.field, f.value}); !c.columns[at] {
		for _, g := range c.ofColumn[at] {
			if g != f && c.owners[g.owner] {
				group = append(group, g)
			}
		}
	}
	return group
}

// addition is about what a group of facts adds to the list.
func (c *choice) addition(group []*fact) (text string) {
	f := group[0]
	if c.spent[f.source] == 0 {
		text += "\n" + f.title()
	}
	if f.object != "" && !c.lists[f.list()] {
		text += "; " + f.object + ":"
	}
	if f.row != "" && !c.owners[f.owner] {
		text += ", " + f.row
	}
	for _, g := range group {
		if g.value != g.row {
			text += "; " + labelled(g.field, g.shown())
		}
	}
	return text
}

func (f *fact) title() string {
	title := "- " + f.name + " (" + markup.Name(f.message) + ")"
	if f.author == User || f.author == Agent {
		return title + " said:"
	}
	return title + ":"
}

func (f *fact) shown() string {
	if f.phrase == "" {
		return plain(f.value)
	}
	return quoted(f.phrase)
}

// formatValues lists facts, one source a line, in the order that they came up:
//
//   - get_order(W100) (msg:012): status: sent; items by id: 7001 {price: 10.5}, 7002
func formatValues(facts []*fact) (lines []string) {
	for _, ofSource := range groupBy(facts, func(f *fact) *source { return f.source }) {
		var objects []string
		for _, ofObject := range groupBy(ofSource, func(f *fact) string { return f.object }) {
			var rows []string
			for _, ofRow := range groupBy(ofObject, func(f *fact) string { return f.row }) {
				at, fields := ofRow[0].owner, formatFields(ofRow)
				if fields != "" && at.object+at.row != "" {
					fields = "{" + fields + "}"
				}
				rows = append(rows, strings.TrimSpace(at.row+" "+fields))
			}
			objects = append(objects, labelled(ofObject[0].object, strings.Join(rows, ", ")))
		}
		lines = append(lines, ofSource[0].title()+" "+strings.Join(objects, "; "))
	}
	return lines
}

func formatFields(facts []*fact) string {
	var fields []string
	for _, ofField := range groupBy(slices.DeleteFunc(slices.Clone(facts), func(f *fact) bool { return f.value == f.row }), func(f *fact) string { return f.field }) {
		values := make([]string, len(ofField))
		for i, f := range ofField {
			values[i] = f.shown()
		}
		fields = append(fields, labelled(ofField[0].field, strings.Join(values, ", ")))
	}
	return strings.Join(fields, "; ")
}

func labelled(label, text string) string {
	if label == "" {
		return text
	}
	return label + ": " + text
}

// groupBy keeps the facts' order, within groups and between them.
func groupBy[K comparable](facts []*fact, key func(*fact) K) (groups [][]*fact) {
	at := map[K]int{}
	for _, f := range facts {
		k := key(f)
		if at[k] = cmp.Or(at[k], len(groups)+1); at[k] > len(groups) {
			groups = append(groups, nil)
		}
		groups[at[k]-1] = append(groups[at[k]-1], f)
	}
	return groups
}
