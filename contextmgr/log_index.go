package contextmgr

import (
	"strings"

	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/recall"
	records "github.com/winnow/winnow/internal/view/record"
)

// indexes cover the first entries of the log, and catch up when they are needed.
type indexes struct {
	facts *records.Index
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

// facts returns the index that the record is written from.
func (s *snapshot) facts(options records.Options) *records.Index {
	s.checkpoint()
	if s.indexes.facts == nil || s.indexes.facts.Capacity != options.Capacity {
		s.indexes.facts = records.NewIndex(options)
	}
	index := s.indexes.facts
	unread := s.entries[index.Len():]
	index.AddAll(func(yield func(records.Message) bool) {
		for _, e := range unread {
			s.checkpoint()
			if !yield(records.Message{ID: int(e.msg.ID), Speaker: speakerOf(e.message()), Texts: recordTexts(e.message())}) {
				return
			}
		}
	})
	return index
}

func speakerOf(m Message) string {
	if m.answersCall() && !m.has(PartText) {
		m.Role = RoleTool
	}
	return markup.Speaker(string(m.Role), m.Speaker, m.Time)
}

func recordTexts(m Message) []records.Text {
	texts := make([]records.Text, 0, len(m.Parts))
	for _, p := range m.Parts {
		t := records.Text{Body: p.Text, CallID: p.CallID, Tool: p.Name, Failed: p.Failed}
		switch {
		case p.Kind == PartToolCall:
			t.Author = records.Call
		case p.Kind == PartToolResult || p.Kind == PartOpaque || m.Role == RoleTool:
			t.Author = records.Tool
		case m.Role == RoleAssistant:
			t.Author = records.Agent
		default:
			t.Author = records.User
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
		s.checkpoint()
		index.Add(searchable(e.message()))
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
