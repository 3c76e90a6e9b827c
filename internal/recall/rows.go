package recall

import (
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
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

// takeTables parts the lists whose rows match best, as many as an answer has room for, from the other sources.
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
	tables = slices.DeleteFunc(tables, func(t table) bool { return t.hits[0].Terms < most })
	tables = tables[:min(len(tables), 1+a.allowance/tokensEach)]
	return tables, slices.DeleteFunc(slices.Clone(sources), func(s source) bool {
		return slices.ContainsFunc(tables, func(t table) bool { return t.Part == s.Part })
	})
}

// quoteRows gives whole rows in about room tokens: of each table the same number, from its
// match at offset on. It also returns the lines that lead to the next page.
func (a answerer) quoteRows(tables []table, query string, offset, room int) (quoted []source, more string) {
	const heading, aroundBytes, bytesPerToken = 50, 600, 3
	lines, next, beganWithBest := make([][]string, len(tables)), offset, false
	for used := 0; ; next++ {
		round, best := map[int]string{}, false
		for i, t := range tables {
			if next < len(t.hits) {
				round[i] = search.Excerpt(t.Line(t.hits[next].Row), query, room*bytesPerToken/len(tables))
				used, best = used+a.Counter.Count(round[i])+1, best || t.hits[next].Terms == t.hits[0].Terms
			}
		}
		// Weaker matches do not fill a page that began with the best.
		if len(round) == 0 || next > offset && (used > room-heading*len(tables) || beganWithBest && !best && used > room/4) {
			break
		}
		for i, line := range round {
			lines[i], beganWithBest = append(lines[i], line), beganWithBest || best
		}
	}
	left := map[int]int{} // by message
	for i, t := range tables {
		best := sort.Search(len(t.hits), func(i int) bool { return t.hits[i].Terms < t.hits[0].Terms })
		t.text = markup.RowsMatched(t.Table, best, len(t.hits)-best, len(lines[i]))
		if t.Around != "[…]" {
			t.text += ", from " + search.Excerpt(clip.OneLine(t.Around), query, min(aroundBytes, room/len(tables)))
		}
		t.text = strings.Join(append([]string{t.text}, lines[i]...), "\n")
		if quoted = append(quoted, t.source); next < len(t.hits) {
			left[int(t.in.Msg.ID)] += len(t.hits) - next
		}
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		more += markup.MoreRows(id, left[id], next)
	}
	return quoted, more
}
