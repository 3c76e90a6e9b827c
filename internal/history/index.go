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
	index.Add(func(yield func(message.Message) bool) {
		for _, e := range unread {
			if s.Checkpoint(); !yield(e.Message()) {
				return
			}
		}
	})
	return index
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
