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
		source = storable{conv}.outline()
		messages, err = storable{conv}.currentIDs(messages)
		return err
	}); err != nil || len(messages) == 0 {
		return err
	}
	branches, err := s.branches(ctx, key)
	// Conversations with no name share a trunk with all others of their account.
	named := strings.Contains(Trunk(key), "/")
	for _, branch := range branches {
		err = errors.Join(err, s.eraseFromBranch(ctx, branch, func(conv *Conversation) []message.ID {
			if o := (storable{conv}).outline(); named || o.MayOpenLike(source) {
				return o.CopiesOf(source, messages)
			}
			return nil
		}))
	}
	if err != nil {
		return fmt.Errorf("contextmgr: erasing from the branches of %.80q: %w", key, err)
	}
	return s.UpdateIfKnown(ctx, key, func(conv *Conversation) error { return conv.Erase(messages...) })
}

// Erased reports whether these Channels have seen that messages were erased from the
// key's conversation, or have failed to erase some. It does not ask the Store, and
// holds until the key is deleted or swept.
func (s *Channels) Erased(key string) bool {
	_, erased := s.erased.Load(key)
	return erased
}

func (s *Channels) noteErasures(ch *channel) {
	if (storable{ch.conv.Load()}).hasErasures() {
		s.erased.Store(ch.key, true)
	}
}

// Continues reports whether the key's conversation took over from an earlier one: its
// first request came with a reply that the earlier one got, and it holds all that was
// said there. Two that only open alike, each by itself, do not continue each other.
func (s *Channels) Continues(ctx context.Context, key, earlier string) (continues bool, err error) {
	err = s.Read(ctx, earlier, func(old *Conversation) error {
		return s.Read(ctx, key, func(conv *Conversation) error {
			continues = storable{conv}.dialogue().Continues(storable{old}.dialogue())
			return nil
		})
	})
	return continues, err
}

// branches returns the other keys with the same trunk.
func (s *Channels) branches(ctx context.Context, key string) (branches []string, err error) {
	keys, err := s.Keys(ctx)
	trunk := Trunk(key)
	for _, other := range keys {
		if other != key && strings.HasPrefix(other, trunk) && Trunk(other) == trunk {
			branches = append(branches, other)
		}
	}
	return branches, err
}

func (s *Channels) eraseFromBranch(ctx context.Context, key string, copies func(*Conversation) []message.ID) error {
	err := s.UpdateIfKnown(ctx, key, func(conv *Conversation) error { return conv.Erase(copies(conv)...) })
	if errors.Is(err, ErrDamaged) {
		return s.Delete(ctx, key)
	}
	return err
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
