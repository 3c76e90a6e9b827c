package history

import (
	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/record"
	"github.com/winnow/winnow/internal/search"
)

// indexes cover the first entries of the log, and catch up when they are needed.
type indexes struct {
	facts *record.Index
	words *search.Index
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

// FactIndex returns the index that the record is written from.
func (s *Snapshot) FactIndex(options record.Options) *record.Index {
	s.Checkpoint()
	if s.indexes.facts == nil || s.indexes.facts.Capacity != options.Capacity {
		s.indexes.facts = record.NewIndex(options)
	}
	index := s.indexes.facts
	unread := s.Entries[index.Len():]
	index.AddAll(func(yield func(record.Message) bool) {
		for _, e := range unread {
			s.Checkpoint()
			if !yield(record.Message{ID: int(e.Msg.ID), Speaker: content.SpeakerOf(e.Message()), Texts: recordTexts(e.Message()), Attachments: content.AttachmentNames(e.Msg.Parts, index.Withhold)}) {
				return
			}
		}
	})
	return index
}

func recordTexts(m message.Message) []record.Text {
	texts := make([]record.Text, 0, len(m.Parts))
	for _, p := range m.Parts {
		t := record.Text{Body: p.Text, CallID: p.CallID, Tool: p.Name, Failed: p.Failed}
		switch {
		case p.Kind == message.PartToolCall:
			t.Author = record.Call
		case p.Kind == message.PartToolResult || p.Kind == message.PartOpaque || m.Role == message.RoleTool:
			t.Author = record.Tool
		case m.Role == message.RoleAssistant:
			t.Author = record.Agent
		default:
			t.Author = record.User
		}
		texts = append(texts, t)
	}
	return texts
}

// Words returns the index that searches go by.
func (s *Snapshot) Words() *search.Index {
	if s.indexes.words == nil {
		s.indexes.words = search.NewIndex()
	}
	index := s.indexes.words
	for _, e := range s.Entries[index.Len():] {
		s.Checkpoint()
		index.Add(content.Searchable(e.Message()))
	}
	return index
}
