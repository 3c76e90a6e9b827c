package record

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
)

const (
	// However much room there is, the values of one text get so many tokens, and so do
	// all those that the agent can have again. Recall has the rest.
	sourceTokens, repeatableTokens = 600, 120
	// mostMisses is how many facts may fail to fit before the list counts as full.
	mostMisses = 20
)

// chooseValues returns the best facts of the messages that are cut, as far as there is room.
func (w *writer) chooseValues() []*fact {
	facts := slices.DeleteFunc(slices.Clone(w.facts), func(f *fact) bool { return !w.Cut(f.message) })
	unsaid := map[string]bool{}
	for _, f := range facts {
		for _, code := range f.codes {
			unsaid[code] = true
		}
	}
	say := func(text string) {
		for _, token := range tokens(text) {
			if delete(unsaid, token); len(unsaid) == 0 {
				return
			}
		}
	}
	say(w.written + w.Text)

	room := w.room - w.cost(markup.ValuesTitle)
	repeatableRoom, misses := min(repeatableTokens, room/4), map[bool]int{}
	var chosen, repeats []*fact
	spent, objects := map[*source]int{}, map[*source][]string{}
	choose := func(f *fact) {
		if misses[f.repeatable] >= mostMisses || spent[f.source] >= sourceTokens {
			return
		}
		text := ", " + formatRow([]*fact{f})
		if !slices.Contains(objects[f.source], f.object) {
			text += f.object + ":"
		}
		if spent[f.source] == 0 {
			text += "\n" + f.title()
		}
		cost := w.Count(text)
		if cost > room || f.repeatable && cost > repeatableRoom {
			misses[f.repeatable]++
			return
		}
		if room -= cost; f.repeatable {
			repeatableRoom -= cost
		}
		chosen, spent[f.source], objects[f.source] = append(chosen, f), spent[f.source]+cost, append(objects[f.source], f.object)
		say(text)
	}
	for _, f := range w.rank(facts) {
		if len(f.codes) == 0 || slices.ContainsFunc(f.codes, func(code string) bool { return unsaid[code] }) {
			choose(f)
		} else if f.form == fields || f.form == wholeLine && !f.repeatable {
			repeats = append(repeats, f)
		}
	}
	// Data that only repeats codes comes last. It still says whose they are.
	for _, f := range repeats {
		choose(f)
	}
	return only(facts, chosen)
}

func (s *source) title() string {
	if s.author == byUser || s.author == byAgent {
		return "- " + s.name + " (" + markup.Name(s.message) + ") said:"
	}
	return "- " + s.name + " (" + markup.Name(s.message) + "):"
}

// formatValues lists facts, one source a line, in the order that they came up:
//
//   - get_order(W100) (msg:012): status: sent; items by id: 7001 {price: 10.5}, 7002
func formatValues(facts []*fact) []string {
	return formatGroups(facts, func(f *fact) *source { return f.source }, func(ofSource []*fact) string {
		objects := formatGroups(ofSource, func(f *fact) string { return f.object }, func(ofObject []*fact) string {
			rows := formatGroups(ofObject, func(f *fact) string { return f.row }, formatRow)
			return strings.TrimPrefix(ofObject[0].object+": "+strings.Join(rows, ", "), ": ")
		})
		return ofSource[0].title() + " " + strings.Join(objects, "; ")
	})
}

func formatRow(facts []*fact) string {
	text, separator := "", "; "
	if facts[0].form != fields {
		separator = ", "
	}
	for _, f := range facts {
		text = strings.TrimSuffix(text+separator+f.text, separator)
	}
	if text = strings.TrimPrefix(text, separator); text != "" && facts[0].object+facts[0].row != "" {
		text = "{" + text + "}"
	}
	return strings.TrimSpace(facts[0].row + " " + text)
}

// formatGroups formats together the facts that share a key. It keeps their order, within groups and between them.
func formatGroups[K comparable](facts []*fact, key func(*fact) K, format func([]*fact) string) (texts []string) {
	groups := map[K][]*fact{}
	for _, f := range facts {
		groups[key(f)] = append(groups[key(f)], f)
	}
	for _, f := range facts {
		if group := groups[key(f)]; group[0] == f {
			texts = append(texts, format(group))
		}
	}
	return texts
}
