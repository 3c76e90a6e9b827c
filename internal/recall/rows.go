package recall

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/rows"
)

// table is a result that is searched by its rows, and not by its lines.
type table struct {
	source
	rows.Table
	hits []search.RowHit // best first
}

var escapedSpace = strings.NewReplacer(`\\`, " ", `\n`, " ", `\r`, " ", `\t`, " ")

// takeTables parts from the other sources the lists of the messages whose rows match best, as many
// messages as an answer has room for. An offset counts through all the lists of one.
func (a answerer) takeTables(sources []source, query string) (tables []table, others []source) {
	const tokensEach = 300
	most := 0 // terms that a row holds
	for _, s := range sources {
		if s.Kind != message.PartToolResult || query == "" {
			continue
		}
		t := table{source: s, Table: rows.Of(s.text)}
		texts := make([]string, len(t.Rows))
		for i, row := range t.Rows {
			texts[i] = escapedSpace.Replace(row.Canonical())
		}
		if t.hits = search.Rows(texts, query); len(t.hits) > 0 {
			tables, most = append(tables, t), max(most, t.hits[0].Terms)
		}
	}
	place := map[*history.Entry]int{}
	for _, t := range tables {
		if t.hits[0].Terms == most && place[t.in] == 0 && len(place) <= a.allowance/tokensEach {
			place[t.in] = len(place) + 1
		}
	}
	tables = slices.DeleteFunc(tables, func(t table) bool { return place[t.in] == 0 })
	// A search may come upon a message's results in another order than its pages do.
	slices.SortStableFunc(tables, func(t, u table) int { return cmp.Or(place[t.in]-place[u.in], cmp.Compare(t.CallID, u.CallID)) })
	return tables, slices.DeleteFunc(slices.Clone(sources), func(s source) bool {
		return slices.ContainsFunc(tables, func(t table) bool { return t.Part == s.Part })
	})
}

// quoteRows gives whole rows in about room tokens, from the match at offset on. Among equal
// matches the tables take turns. It also returns the lines that lead to the next page.
func (a answerer) quoteRows(tables []table, query string, offset, room int) (quoted []source, more string) {
	const heading, aroundBytes, bytesPerToken = 50, 600, 3
	type match struct{ table, turn, terms int }
	var matches []match
	for i, t := range tables {
		for turn, hit := range t.hits {
			matches = append(matches, match{i, turn, hit.Terms})
		}
	}
	slices.SortFunc(matches, func(m, n match) int { return cmp.Or(n.terms-m.terms, m.turn-n.turn, m.table-n.table) })
	lines, next := map[int][]string{}, min(offset, len(matches))
	for used := 0; next < len(matches); next++ {
		m, t := matches[next], tables[matches[next].table]
		line := search.Excerpt(t.Line(t.hits[m.turn].Row), query, room*bytesPerToken)
		if used += a.Counter.Count(line) + 1; lines[m.table] == nil {
			used += heading
		}
		// Weaker matches do not fill a page that began with the best.
		if next > offset && (used > room || matches[offset].terms == matches[0].terms && m.terms < matches[0].terms && used > room/4) {
			break
		}
		lines[m.table] = append(lines[m.table], line)
	}
	left, all := map[int]int{}, map[int]int{} // by message
	for i, m := range matches {
		id := int(tables[m.table].in.Msg.ID)
		if all[id]++; i >= next {
			left[id]++
		}
	}
	for i, t := range tables {
		if lines[i] == nil && len(lines) > 0 {
			continue
		}
		best := sort.Search(len(t.hits), func(i int) bool { return t.hits[i].Terms < t.hits[0].Terms })
		t.text = markup.RowsMatched(t.Table, best, len(t.hits)-best, len(lines[i]))
		if t.Around != "[…]" {
			t.text += ", from " + search.Excerpt(clip.OneLine(t.Around), query, min(aroundBytes, room/max(1, len(lines))))
		}
		t.text = strings.Join(append([]string{t.text}, lines[i]...), "\n")
		quoted = append(quoted, t.source)
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		more += markup.MoreRows(id, left[id], all[id]-left[id])
	}
	return quoted, more
}
