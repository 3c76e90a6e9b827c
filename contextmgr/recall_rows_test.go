package contextmgr_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

// invoice is overdue if it is the last of a hundred.
func invoice(i int) string {
	state := "paid"
	if i%100 == 99 {
		state = "overdue"
	}
	return fmt.Sprintf(`{"invoice":"INV-%05d","buyer":"firm%d","note":%q,"state":%q}`, i, i%7, wordy("thanks", 50), state)
}

func invoices(from, to int) string {
	var rows []string
	for i := from; i < to; i++ {
		rows = append(rows, invoice(i))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func afterListing(t *testing.T, result string) *scene {
	return newScene(t, cm.Config{Budget: 16_000}, cm.User("Which are late?"), calling("a"), cm.ToolResult("a", result))
}

func TestAListIsCutAndRecalledInWholeRows(t *testing.T) {
	list := invoices(0, 2000)
	nested := `{"data":{"currency":"NOK","invoices":` + list + `},"next":"cursor-77"}`
	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, []byte(nested), "", "  "))
	for name, result := range map[string]string{
		"bare": list, "nested": nested, "indented": indented.String(), "in a string": `{"content":[{"type":"text","text":` + asJSON(nested) + `}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := afterListing(t, result)
			clipped := s.fit().Messages
			shown := clipped[len(clipped)-1].Text()
			require.True(t, json.Valid([]byte(shown)))
			assert.Contains(t, shown, fmt.Sprintf(`"%d of 2000 items shown [`, strings.Count(shown, "INV-")))
			assert.Equal(t, strings.Count(shown, "INV-"), strings.Count(shown, "state"))
			assert.Equal(t, 1, strings.Count(shown, "bytes cut"))

			answer := s.Recall(`{"query":"overdue invoices"}`)
			assert.Contains(t, answer, "20 of 2000 items match; 20 are shown")
			for i := 99; i < 2000; i += 100 {
				assert.Contains(t, answer, "\n"+invoice(i)+"\n")
			}
			if name != "bare" {
				assert.Contains(t, shown, "cursor-77")
				assert.Contains(t, answer, "NOK")
			}
		})
	}
}

func TestAStubCountsTheRows(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 4000, LowWater: 0.7}, cm.User("Go."))
	shown := ""
	for range 12 {
		shown += shownText(s.call("list", `{}`, `{"invoices":`+invoices(0, 8)+`}`))
	}
	assert.Contains(t, shown, "list output, 8 items")
}

func TestPagesOfRowsGiveEachMatchOnce(t *testing.T) {
	results := cm.Message{Role: cm.RoleUser, Parts: append(
		cm.ToolResult("a", `{"old":`+invoices(0, 500)+`,"new":`+invoices(500, 1000)+`}`).Parts, cm.ToolResult("b", invoices(1000, 2000)).Parts...)}
	s := newScene(t, cm.Config{Budget: 16_000}, cm.User("Go."), calling("a", "b"), results)
	s.fit()
	all, next := s.Recall(`{"query":"firm3 overdue"}`), regexp.MustCompile(`id (msg:\d+) and offset (\d+)\.$`)
	assert.Contains(t, all, "2 of 1000 items in 2 lists match best, and 149 more")
	assert.Contains(t, all, "\n.old "+invoice(199))
	for pages := 0; next.MatchString(all); pages++ {
		require.Less(t, pages, 20)
		where := next.FindStringSubmatch(all)
		page := s.Recall(fmt.Sprintf(`{"query":"firm3 overdue","id":%q,"offset":%s}`, where[1], where[2]))
		assert.LessOrEqual(t, quarters.Count(page), 16_000/3)
		all += page
	}
	for i := range 2000 {
		require.Equal(t, i%7 == 3 || i%100 == 99, strings.Count(all, invoice(i)) == 1, i)
	}
	for _, offset := range []int{-5, 1 << 40} {
		assert.Contains(t, s.Recall(fmt.Sprintf(`{"query":"overdue","id":3,"offset":%d}`, offset)), "10 of 1000 items match")
	}
}

// BenchmarkRows clips a list and searches it, and reports how much longer ten times the rows take.
func BenchmarkRows(b *testing.B) {
	lists := [2]string{invoices(0, 2000), invoices(0, 20_000)}
	var took [2]time.Duration
	for b.Loop() {
		for i, list := range lists {
			start := time.Now()
			conv, err := cm.New(cm.Config{Budget: 16_000, Tokenizer: quarters})
			require.NoError(b, err)
			_, err = conv.FitHistory(b.Context(), cm.History{Messages: []cm.Message{cm.User("Which are late?"), calling("a"), cm.ToolResult("a", list)}})
			require.NoError(b, err)
			require.Contains(b, conv.Recall(`{"query":"overdue"}`), "items match")
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "x-for-10x-rows")
}

func TestASearchGivesTheRowsOfSeveralMessages(t *testing.T) {
	s := newScene(t, cm.Config{Budget: 16_000}, cm.User("Which are late?"))
	for page := range 3 {
		s.call("list", fmt.Sprintf(`{"page":%d}`, page), invoices(500*page, 500*page+500))
	}
	answer := s.Recall(`{"query":"overdue"}`)
	for i := 99; i < 1500; i += 100 {
		assert.Contains(t, answer, "\n"+invoice(i)+"\n")
	}
}

func TestPagesReachEveryListOfAMessage(t *testing.T) {
	var ids []string
	results := cm.Message{Role: cm.RoleUser}
	for i := range 12 {
		ids = append(ids, fmt.Sprint("c", 11-i))
		results.Parts = append(cm.ToolResult(ids[i], invoices(100*i, 100*i+100)).Parts, results.Parts...)
	}
	s := newScene(t, cm.Config{Budget: 4000}, cm.User("Go."), calling(ids...), results)
	s.fit()
	next := regexp.MustCompile(`(\d+) more items match: .* offset (\d+)\.$`)
	for query, wanted := range map[string]int{"overdue": 12, "overdue firm3": 181} {
		all := s.Recall(fmt.Sprintf(`{"query":%q}`, query))
		for where := next.FindStringSubmatch(all); where != nil; {
			require.Equal(t, fmt.Sprint(wanted-strings.Count(all, "\n{\"invoice")), where[1], query)
			page := s.Recall(fmt.Sprintf(`{"query":%q,"id":3,"offset":%s}`, query, where[2]))
			assert.LessOrEqual(t, quarters.Count(page), 4000/3)
			all, where = all+page, next.FindStringSubmatch(page)
		}
		for i := range 1200 {
			require.Equal(t, i%100 == 99 || i%7 == 3 && query != "overdue", strings.Count(all, invoice(i)) == 1, "%s: %d", query, i)
		}
	}
}
