package recall

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/rows"
)

// table is a result that is searched by its records, and not by its lines.
type table struct {
	source
	rows.Table
	best, partly int // how many rows match
}

type rowMatch struct {
	in     *table
	row    rows.Row
	partly bool
}

// rowSearch is what a query finds in the results of one message.
type rowSearch struct {
	query   string
	tables  []*table
	matches []rowMatch // best first
}

var escapedSpace = strings.NewReplacer(`\\`, " ", `\n`, " ", `\r`, " ", `\t`, " ")

func (a answerer) searchRows(e *history.Entry, query string) rowSearch {
	found := rowSearch{query: query}
	var partial []rowMatch
	for _, s := range a.sources(e) {
		if s.Kind != message.PartToolResult {
			continue
		}
		t := &table{source: s, Table: rows.Of(a.recallable(s.text))}
		texts := make([]string, len(t.Rows))
		for i, row := range t.Rows {
			texts[i] = escapedSpace.Replace(row.Canonical())
		}
		hits := search.Rows(texts, query)
		for _, hit := range hits {
			if hit.Terms == hits[0].Terms {
				found.matches, t.best = append(found.matches, rowMatch{t, t.Rows[hit.Row], false}), t.best+1
			} else {
				partial, t.partly = append(partial, rowMatch{t, t.Rows[hit.Row], true}), t.partly+1
			}
		}
		if len(hits) > 0 {
			found.tables = append(found.tables, t)
		}
	}
	found.matches = append(found.matches, partial...)
	return found
}

// takeRows parts the sources that are searched by their rows from the others.
func (a answerer) takeRows(sources []source, query string) (searches []rowSearch, others []source) {
	searched, taken := map[*history.Entry]bool{}, map[*message.Part]bool{}
	for _, s := range sources {
		if !searched[s.in] {
			searched[s.in] = true
			if found := a.searchRows(s.in, query); found.tables != nil {
				searches = append(searches, found)
				for _, t := range found.tables {
					taken[t.Part] = true
				}
			}
		}
	}
	return searches, slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return taken[s.Part] })
}

// quoteRows gives whole rows, from the match at offset on, in about room tokens. It also
// returns what they took, and the line that leads to the next page.
func (a answerer) quoteRows(found rowSearch, offset, room int) (quoted []source, used int, more string) {
	const heading, aroundBytes, bytesPerToken = 50, 600, 3
	lines, first := map[*table][]string{}, min(max(0, offset), len(found.matches))
	next := first
	for _, m := range found.matches[first:] {
		line := m.row.Compact()
		if m.in.Lists > 1 {
			line = m.row.Path + " " + line
		}
		cost := a.Counter.Count(line) + 1
		if next == first && cost > room {
			line, cost = search.Excerpt(line, found.query, room*bytesPerToken), room
		}
		// Weaker matches do not fill a page that began with the best.
		if next > first && (used+cost > room || m.partly && !found.matches[first].partly && used+cost > room/4) {
			break
		}
		lines[m.in], used, next = append(lines[m.in], line), used+cost, next+1
	}
	for _, t := range found.tables {
		s := t.source
		s.text = markup.RowsMatched(t.Table, t.best, t.partly, len(lines[t]))
		if t.Around != "[…]" {
			around := search.Excerpt(strings.Join(strings.Fields(t.Around), " "), found.query, min(aroundBytes, room))
			s.text, used = s.text+", from "+around, used+a.Counter.Count(around)
		}
		s.text = strings.Join(append([]string{s.text}, lines[t]...), "\n")
		quoted, used = append(quoted, s), used+heading
	}
	if next < len(found.matches) {
		more = markup.MoreRows(int(found.tables[0].in.Msg.ID), len(found.matches)-next, next)
	}
	return quoted, used, more
}
