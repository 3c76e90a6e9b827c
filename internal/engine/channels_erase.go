package engine

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/history"
)

func (s *Channels) Erase(ctx context.Context, key string, messages ...message.ID) (err error) {
	defer func() {
		if err != nil && !errors.Is(err, history.ErrNotFound) {
			s.erased.Store(Trunk(key), true) // Any branch may hold a copy.
		}
	}()
	var source history.Outline
	if err := s.Read(ctx, key, func(conv *Conversation) (err error) {
		source = read(conv, (*history.Log).Outline)
		conv.locked(func() { messages, err = conv.log.CurrentIDs(messages) })
		return err
	}); err != nil || len(messages) == 0 {
		return err
	}
	keys, err := s.Keys(ctx)
	trunk := Trunk(key)
	for _, branch := range keys {
		if branch == key || !strings.HasPrefix(branch, trunk) || Trunk(branch) != trunk {
			continue
		}
		_, failure := s.EraseFound(ctx, branch, func(conv *Conversation) []message.ID {
			// Conversations with no name share a trunk with all others of their account.
			if o := read(conv, (*history.Log).Outline); strings.Contains(trunk, "/") || o.MayOpenLike(source) {
				return o.CopiesOf(source, messages)
			}
			return nil
		})
		err = errors.Join(err, failure)
	}
	if err != nil {
		return fmt.Errorf("contextmgr: erasing from the branches of %.80q: %w", key, err)
	}
	return s.UpdateIfKnown(ctx, key, func(conv *Conversation) error { return conv.Erase(messages...) })
}

// EraseFound erases from one branch, and deletes it if it is too damaged to search.
func (s *Channels) EraseFound(ctx context.Context, key string, find func(*Conversation) []message.ID) (erased int, err error) {
	var found []message.ID
	if err = s.UpdateIfKnown(ctx, key, func(conv *Conversation) error {
		found = find(conv)
		return conv.Erase(found...)
	}); errors.Is(err, ErrDamaged) {
		return 0, s.Delete(ctx, key)
	} else if err != nil {
		return 0, err
	}
	return len(found), nil
}

// Erased reports whether these Channels have seen that messages were erased from the
// key's conversation, or have failed to erase some. It does not ask the Store, and
// holds until the key is deleted or swept.
func (s *Channels) Erased(key string) bool {
	_, erased := s.erased.Load(key)
	return erased
}

// Continues reports whether the key's conversation took over from an earlier one: its
// first request came with a reply that the earlier one got, and it holds all that was
// said there. Two that only open alike, each by itself, do not continue each other.
func (s *Channels) Continues(ctx context.Context, key, earlier string) (continues bool, err error) {
	err = s.Read(ctx, earlier, func(old *Conversation) error {
		return s.Read(ctx, key, func(conv *Conversation) error {
			continues = read(conv, (*history.Log).Dialogue).Continues(read(old, (*history.Log).Dialogue))
			return nil
		})
	})
	return continues, err
}

func (s *Channels) Clear(ctx context.Context, key string) error {
	return s.UpdateIfKnown(ctx, key, (*Conversation).clear)
}

func (s *Channels) Delete(ctx context.Context, key string) error {
	return s.exclusively(ctx, key, func(ch *channel) error {
		if s.discard(ch); s.store != nil {
			if err := s.store.Delete(ctx, key); err != nil {
				return fmt.Errorf("contextmgr: deleting %.80q: %w", key, storeFault(ctx, err))
			}
		}
		s.erased.Delete(key)
		return nil
	})
}

var transportKey = regexp.MustCompile(`(?s)^([a-z2-7]{20}(?:/.+?)?)(?:~[a-z2-7]{20}\.?)?$`)

// Trunk returns a key of the transport's without the hash that tells its branches
// apart: the account's hash, then "/" and the name if there is one. Any other key is
// its own trunk.
func Trunk(key string) string {
	if match := transportKey.FindStringSubmatch(key); match != nil {
		return match[1]
	}
	return key
}
