package contextmgr

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/recall"
)

// Tool is a tool's definition, to be put in the form that a provider wants.
type Tool struct {
	Name, Description string

	// Parameters is a JSON Schema.
	Parameters json.RawMessage
}

// RecallTool defines a tool with which the model can get hidden messages back.
// Answer its calls with [Conversation.Recall].
func RecallTool() Tool {
	return Tool{
		Name:        "recall",
		Description: "Look up earlier messages that are no longer shown in full. Give a query to search, or an id to read one message.",
		Parameters: json.RawMessage(`{"type":"object","properties":{` +
			`"query":{"type":"string","description":"Words, names or identifiers to search for"},` +
			`"id":{"type":"string","description":"A message ID, such as msg:007"},` +
			`"offset":{"type":"integer","description":"With id: where to go on reading a long message"}}}`),
	}
}

// Search returns up to limit hidden or shortened messages that match the query,
// best first. It needs no model.
func (c *Conversation) Search(query string, limit int) []Archived {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []Archived
	for _, e := range c.searchArchive(query, limit) {
		found = append(found, c.archive(e))
	}
	return found
}

func (c *Conversation) searchArchive(query string, limit int) []*entry {
	var found []*entry
	for _, hit := range c.words().Search(query) {
		if e := c.entries[hit.Document]; hit.Own > 0 && e.archived() && len(found) < limit {
			found = append(found, e)
		}
	}
	return found
}

// Recall answers a call of [RecallTool], given its JSON arguments. A mistake in
// them is explained in the answer, for the model to read. The answer takes
// about a quarter of the budget at most.
func (c *Conversation) Recall(arguments string) string {
	var call struct {
		Query  string          `json:"query"`
		ID     json.RawMessage `json:"id"`
		Offset int             `json:"offset"`
	}
	if err := json.Unmarshal([]byte(arguments), &call); err != nil {
		return "The arguments must be a JSON object with a query or an id: " + err.Error()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	allowance := max(c.limits(c.renderCurrent().fixed).room()/4, 32)
	if id := strings.Trim(string(call.ID), `"[] `); id != "" && id != "null" {
		return c.fetch(id, call.Offset, allowance)
	}
	if strings.TrimSpace(call.Query) == "" {
		return "Give a query or an id."
	}
	const most = 8
	var quotes []string
	for _, e := range c.searchArchive(call.Query, most) {
		line := quoteEntry(e, call.Query)
		allowance -= c.counter.Count(line)
		if allowance < 0 && len(quotes) > 0 {
			break
		}
		quotes = append(quotes, line)
	}
	if len(quotes) == 0 {
		return "No hidden message matches."
	}
	return recallOpen + strings.Join(quotes, "") + recallClose
}

// fetch returns as much of a message, from offset on, as the allowance takes.
func (c *Conversation) fetch(name string, offset, allowance int) string {
	number, _ := strconv.Atoi(strings.TrimPrefix(name, "msg:"))
	e := find(c.entries, ID(number))
	if e == nil {
		return fmt.Sprintf("There is no message %q.", quote(clip.Text(name, 40, ellipsis)))
	}
	whole := searchable(e.msg)
	offset = len(clip.Head(whole, max(0, offset)))
	page := clip.Head(whole[offset:], allowance*bytesPerToken)
	for tokens := c.counter.Count(page); tokens > allowance && len(page) > 8; tokens = c.counter.Count(page) {
		page = clip.Head(page, max(8, len(page)*allowance/(tokens+1)))
	}
	answer := recallOpen + quoteLine(e, page) + recallClose
	if end := offset + len(page); end < len(whole) {
		answer += fmt.Sprintf("\n%d bytes remain: ask again with offset %d.", len(whole)-end, end)
	}
	return answer
}

func (l *log) words() *recall.Index {
	if l.indexes.words == nil {
		l.indexes.words = recall.NewIndex()
	}
	index := l.indexes.words
	for _, e := range l.entries[index.Len():] {
		index.Add(searchable(e.msg))
	}
	return index
}

// searchable returns what was said in a message. Reasoning is the model's own.
func searchable(m Message) string {
	var texts []string
	for _, p := range m.Parts {
		switch p.Kind {
		case PartText, PartToolResult:
			texts = append(texts, p.Text)
		case PartToolCall:
			texts = append(texts, p.Name+" "+p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// longestQuote is the most bytes quoted from one message.
const longestQuote = 800

func quoteEntry(e *entry, query string) string {
	return quoteLine(e, recall.Excerpt(searchable(e.msg), query, longestQuote))
}

func quoteLine(e *entry, words string) string {
	role := e.msg.Role
	if e.msg.answersCall() {
		role = RoleTool
	}
	return fmt.Sprintf("%v %s: %s\n", e.msg.ID, role, quote(words))
}
