package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// Position returns where id is, or would be, in entries sorted by ID.
func Position(entries []*Entry, id message.ID) (int, bool) {
	return slices.BinarySearchFunc(entries, id, func(e *Entry, id message.ID) int { return cmp.Compare(e.Msg.ID, id) })
}

// Find returns the entry with an ID, from entries sorted by ID, or nil.
func Find(entries []*Entry, id message.ID) *Entry {
	if i, ok := Position(entries, id); ok {
		return entries[i]
	}
	return nil
}

// After returns the entries that follow last, from entries sorted by ID.
func After(entries []*Entry, last message.ID) []*Entry {
	first, _ := Position(entries, last+1)
	return entries[first:]
}

// Places returns where each of the messages is in entries, and leaves out those that are gone.
func Places(entries []*Entry, messages []message.ID) (places []int) {
	for _, id := range messages {
		if i, ok := Position(entries, id); ok {
			places = append(places, i)
		}
	}
	return places
}

func IDsOf(entries []*Entry) []message.ID {
	ids := make([]message.ID, len(entries))
	for i, e := range entries {
		ids[i] = e.Msg.ID
	}
	return ids
}

// LastWhere returns nil if there is none.
func LastWhere[T any](items []*T, is func(*T) bool) *T {
	for _, item := range slices.Backward(items) {
		if is(item) {
			return item
		}
	}
	return nil
}

// CurrentRequest returns the latest thing that the user wrote, or nil.
func CurrentRequest(entries []*Entry) *Entry {
	return LastWhere(entries, (*Entry).Spoken)
}

// NewestEntry returns the last message of the newest step, or nil.
func NewestEntry(entries []*Entry) *Entry {
	return LastWhere(entries, func(e *Entry) bool { return !e.Msg.Instructs() })
}

// ErrNotFound says that there is no such message, edit, suggestion or channel.
var ErrNotFound = errors.New("not found")

func UnknownMessage(id message.ID) error { return fmt.Errorf("contextmgr: %v: %w", id, ErrNotFound) }

// Lookup finds a message of the system prompt too.
func (s *Snapshot) Lookup(id message.ID) *Entry {
	if i := slices.IndexFunc(s.Head, func(e *Entry) bool { return e.Msg.ID == id }); i >= 0 {
		return s.Head[i]
	}
	return Find(s.Entries, id)
}

// Resolve is Lookup for an ID from the caller, which a message may have had before
// it made way for a reply.
func (s *Snapshot) Resolve(id message.ID) *Entry {
	if e := s.Lookup(id); e != nil {
		return e
	}
	return LastWhere(s.Entries, func(e *Entry) bool { return slices.Contains(e.formerIDs(), id) })
}

// CurrentIDs takes IDs from the caller, of messages that the log holds or once held.
func (s *Snapshot) CurrentIDs(messages []message.ID) ([]message.ID, error) {
	current := slices.Clone(messages)
	for i, id := range messages {
		if id < 1 || id > s.Status.LastID {
			return nil, UnknownMessage(id)
		}
		if e := s.Resolve(id); e != nil {
			current[i] = e.Msg.ID
		}
	}
	return current, nil
}

// idSet holds some messages.
type idSet map[message.ID]bool

func setOf(messages []message.ID) idSet {
	set := idSet{}
	for _, id := range messages {
		set[id] = true
	}
	return set
}

func (s idSet) has(id message.ID) bool { return s[id] }
