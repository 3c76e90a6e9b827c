package recall

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/view/markup"
)

// Call is a call of the recall tool.
type Call struct {
	Query  string
	name   string // of a message
	offset int

	// mistake is the answer to arguments that make no sense.
	mistake string
}

// Parse reads a call's arguments.
func Parse(arguments string) Call {
	var given struct {
		Query  string          `json:"query"`
		ID     json.RawMessage `json:"id"`
		Offset int             `json:"offset"`
	}
	if err := json.Unmarshal([]byte(arguments), &given); err != nil {
		return Call{mistake: "The arguments must be a JSON object with a query or an id: " + err.Error()}
	}
	call := Call{name: strings.Trim(string(given.ID), `"[] `), Query: strings.TrimSpace(given.Query), offset: max(0, given.Offset)}
	if call.name == "" || call.name == "null" {
		call.name, call.Query = markup.CutName(call.Query)
	}
	if call.name == "" && call.Query == "" {
		call.mistake = "Give a query or an id."
	}
	return call
}

// Searches reports whether the call is about all the messages, and not one.
func (c Call) Searches() bool { return c.name == "" && c.mistake == "" }

// Message returns the entry that the call names, or nil.
func (c Call) Message(entries []*history.Entry) *history.Entry {
	number, _ := strconv.Atoi(strings.TrimPrefix(c.name, "msg:"))
	return history.Find(entries, message.ID(number))
}
