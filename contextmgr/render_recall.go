package contextmgr

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/recall"
)

// bytesPerToken bounds how much text is worth counting to fill some room.
const bytesPerToken = 16

// answerRecall answers a call of the recall tool in about allowance tokens.
func (r *renderer) answerRecall(arguments string, allowance int) string {
	var call struct {
		Query  string          `json:"query"`
		ID     json.RawMessage `json:"id"`
		Offset int             `json:"offset"`
	}
	if err := json.Unmarshal([]byte(arguments), &call); err != nil {
		return "The arguments must be a JSON object with a query or an id: " + err.Error()
	}
	if id := strings.Trim(string(call.ID), `"[] `); id != "" && id != "null" {
		return r.fetch(id, call.Offset, allowance)
	}
	if strings.TrimSpace(call.Query) == "" {
		return "Give a query or an id."
	}
	const most = 8
	var quotes []string
	for _, e := range r.searchArchive(call.Query, most) {
		line := quoteLine(e, recall.Excerpt(r.recallable(e), call.Query, longestQuote))
		allowance -= r.counter.Count(line)
		if allowance < 0 && len(quotes) > 0 {
			break
		}
		quotes = append(quotes, line)
	}
	if len(quotes) == 0 {
		return "No hidden message matches."
	}
	return markup.Recalled.Wrap(strings.Join(quotes, ""))
}

// fetch returns as much of a message, from offset on, as the allowance takes.
func (r *renderer) fetch(name string, offset, allowance int) string {
	number, _ := strconv.Atoi(strings.TrimPrefix(name, "msg:"))
	e := find(r.entries, ID(number))
	if e == nil {
		return fmt.Sprintf("There is no message %q.", markup.Quote(clip.Text(name, 40, markup.Ellipsis)))
	}
	whole := r.recallable(e)
	offset = len(clip.Head(whole, max(0, offset)))
	page := clip.Head(whole[offset:], allowance*bytesPerToken)
	for tokens := r.counter.Count(page); tokens > allowance && len(page) > 8; tokens = r.counter.Count(page) {
		page = clip.Head(page, max(8, len(page)*allowance/(tokens+1)))
	}
	answer := markup.Recalled.Wrap(quoteLine(e, page))
	if end := offset + len(page); end < len(whole) {
		answer += fmt.Sprintf("\n%d bytes remain: ask again with offset %d.", len(whole)-end, end)
	}
	return answer
}

// longestQuote is the most bytes quoted from one message.
const longestQuote = 800

// recallable returns what was said in a message, less what the caller redacts.
func (r *renderer) recallable(e *entry) string {
	if r.cfg.Redact == nil {
		return searchable(e.msg)
	}
	return r.cfg.Redact(searchable(e.msg))
}

func quoteLine(e *entry, words string) string {
	m := e.msg
	if m.answersCall() {
		m.Role = RoleTool // with the user's text beside it too, which is the safer mistake
	}
	return markup.QuoteMessage(int(m.ID), speakerOf(m), words)
}
