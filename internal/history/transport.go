package history

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr/message"
)

// Transport is what the transport keeps with a conversation. Its tables are by model.
type Transport struct {
	// Of the last request. Another replica may have sent it, and so kept the cache warm.
	Model       string    `json:"model,omitempty"`
	LastRequest time.Time `json:"last_request,omitzero"`
	API         string    `json:"api,omitempty"`
	MediaDetail string    `json:"media_detail,omitempty"`

	// Misses counts what observing has found. An observed conversation is never stored.
	Misses int `json:"-"`

	// StrippedThrough is the last message whose thinking is left out.
	StrippedThrough message.ID `json:"stripped_through,omitempty"`

	// Undercount is how much more than we the provider last counted in the client's
	// own bytes. They are no view, so they cannot calibrate the conversation.
	Undercount int `json:"undercount,omitempty"`

	// Cleared is how much of our count the provider last took out of the client's request itself.
	Cleared int `json:"cleared,omitempty"`

	Limits    Table[Limit]       `json:"limits,omitempty"`
	Fallbacks Table[Fallback]    `json:"fallbacks,omitempty"`
	Prompts   Table[WholePrompt] `json:"prompts,omitempty"`
}

// Limit is what overflows have shown of a model.
type Limit struct {
	// Stated is the limit that the provider named, and Shared says that the
	// request's output limit counts against it.
	Stated int  `json:"stated,omitempty"`
	Shared bool `json:"shared,omitempty"`

	// Guessed is an input size that worked after an overflow that named none. It
	// holds for one conversation only, since the fault may lie in our count.
	Guessed int `json:"guessed,omitempty"`

	// Bulky says that the conversation once had too many bytes or attachments. That
	// sets no limit on tokens, but its history can no longer pass through whole.
	Bulky bool `json:"bulky,omitempty"`
}

// Fallback is how much had to be left out before a model took a view with that LastEdit.
type Fallback struct {
	Level    int        `json:"level"`
	LastEdit message.ID `json:"last_edit"`
}

// WholePrompt is a view that a server which cuts prompts is thought to have read to the end.
type WholePrompt struct {
	// In bytes: what any template shows, and the reasoning of the open turn, which one
	// may show now and leave out later.
	Text      int `json:"text"`
	Reasoning int `json:"reasoning"`

	// Reported is the server's count, and Counts what its counts have been seen to cover.
	Reported int `json:"reported"`
	Counts   int `json:"counts"`

	Last     message.ID `json:"last"`
	LastEdit message.ID `json:"last_edit"`
}

// Deferral says which of the client's tools are sent only by name.
type Deferral struct {
	Tools []string `json:"tools,omitempty"`

	// Tokens is what that took from the last request. It is zero if that one had every tool.
	Tokens int `json:"tokens,omitempty"`

	// Since is the length of the client's history when the first was deferred.
	Since int `json:"since,omitempty"`
}

// InForce returns the tools that the last request lacked, and that are not loaded since.
func (d Deferral) InForce() []string {
	if d.Tokens == 0 {
		return nil
	}
	return slices.Clone(d.Tools)
}

// Table is never changed in place, since copies of a [Status] share it.
type Table[V comparable] map[string]V

// Set removes the key if value is zero.
func (m *Table[V]) Set(key string, value V) {
	if (*m)[key] == value {
		return
	}
	next := Table[V]{}
	maps.Copy(next, *m)
	if next[key] = value; value == *new(V) {
		delete(next, key)
	}
	if *m = next; len(next) == 0 {
		*m = nil
	}
}

// readTransportLabels moves the labels of formats 1 and 2 to s.Transport. What cannot
// be read is learnt again.
func (s *Status) readTransportLabels() {
	t := &s.Transport
	for key, value := range s.Labels {
		name, ours := strings.CutPrefix(key, "transport/")
		if !ours {
			continue
		}
		switch kind, model, _ := strings.Cut(name, "/"); kind {
		case "model":
			t.Model = value
		case "currency":
			s.Meter.Currency = value
		case "last-request":
			_ = t.LastRequest.UnmarshalText([]byte(value))
		case "thinking-stripped":
			_, _ = fmt.Sscan(value, &t.StrippedThrough)
		case "undercount":
			_, _ = fmt.Sscan(value, &t.Undercount)
		case "limit":
			var l Limit
			_ = json.Unmarshal([]byte(value), &l)
			t.Limits.Set(model, l)
		case "reserve":
			var f Fallback
			_, _ = fmt.Sscan(value, &f.Level, &f.LastEdit)
			t.Fallbacks.Set(model, f)
		case "whole-prompt":
			var p WholePrompt
			_, _ = fmt.Sscan(value, &p.Text, &p.Reasoning, &p.Reported, &p.Last, &p.LastEdit, &p.Counts)
			t.Prompts.Set(model, p)
		}
		s.Labels.Set(key, "")
	}
}
