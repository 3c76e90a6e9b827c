package contextmgr

import (
	"strings"

	"github.com/winnow/winnow/internal/view/ledger"
	"github.com/winnow/winnow/internal/view/recall"
)

// indexes cover the first entries of the log, and catch up when they are needed.
type indexes struct {
	facts *ledger.Index
	words *recall.Index
}

// keepFirst forgets an index that covers more than n entries.
func (x *indexes) keepFirst(n int) {
	if x.facts != nil && x.facts.Len() > n {
		x.facts = nil
	}
	if x.words != nil && x.words.Len() > n {
		x.words = nil
	}
}

// facts returns the index that the ledger is chosen from.
func (s *snapshot) facts(capacity int) *ledger.Index {
	if s.indexes.facts == nil || s.indexes.facts.Capacity() != capacity {
		s.indexes.facts = ledger.NewIndex(capacity)
	}
	index := s.indexes.facts
	for _, e := range s.entries[index.Len():] {
		index.Add(ledgerTexts(e.msg))
	}
	return index
}

func ledgerTexts(m Message) []ledger.Text {
	texts := make([]ledger.Text, 0, len(m.Parts))
	for _, p := range m.Parts {
		t := ledger.Text{Body: p.Text, CallID: p.CallID, Tool: p.Name}
		switch {
		case p.Kind == PartToolCall:
			t.Author = ledger.Call
		case p.Kind == PartToolResult || p.Kind == PartOpaque:
			t.Author = ledger.Tool
		case m.Role == RoleAssistant:
			t.Author = ledger.Agent
		default:
			t.Author = ledger.User
		}
		texts = append(texts, t)
	}
	return texts
}

// words returns the index that searches go by.
func (s *snapshot) words() *recall.Index {
	if s.indexes.words == nil {
		s.indexes.words = recall.NewIndex()
	}
	index := s.indexes.words
	for _, e := range s.entries[index.Len():] {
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

func (s *snapshot) searchArchive(query string, limit int) []*entry {
	var found []*entry
	for _, hit := range s.words().Search(query) {
		if e := s.entries[hit.Document]; hit.Own > 0 && e.archived() && len(found) < limit {
			found = append(found, e)
		}
	}
	return found
}
