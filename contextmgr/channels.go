package contextmgr

import (
	"context"
	"errors"
	"time"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/engine"
)

// ChannelsConfig sets up [Channels]. Only Config is required.
type ChannelsConfig struct {
	// Config returns the Config of the conversation with this key. It is called
	// whenever that conversation enters memory, and must not call the Channels.
	Config func(key string) Config

	// Store keeps the conversations. With none, a conversation that leaves
	// memory is forgotten.
	Store Store

	// MaxLive and MaxBytes bound the conversations, and the text, in memory: the
	// least recently used leave. Zero means 1,000 and 1 GiB. With a Store, those that
	// have gone unused for 30 minutes leave too.
	MaxLive, MaxBytes int
}

// Channels is a set of conversations, in which any string is a key. It is safe for
// concurrent use, and work on one key never holds up another.
type Channels engine.Channels

func (s *Channels) engine() *engine.Channels { return (*engine.Channels)(s) }

// NewChannels returns a set that holds what its Store holds.
func NewChannels(cfg ChannelsConfig) (*Channels, error) {
	if cfg.Config == nil {
		return nil, errors.New("contextmgr: ChannelsConfig.Config is required")
	}
	if cfg.MaxLive < 0 || cfg.MaxBytes < 0 {
		return nil, errors.New("contextmgr: MaxLive and MaxBytes cannot be negative")
	}
	if err := checkPart("Store", cfg.Store); err != nil {
		return nil, err
	}
	configure := func(key string) config.Config { return cfg.Config(key).forEngine() }
	return (*Channels)(engine.NewChannels(configure, cfg.Store, cfg.MaxLive, cfg.MaxBytes)), nil
}

// Update runs change on the key's conversation, which it creates if need be,
// and stores what changed, even if change fails or ctx ends meanwhile. Updates
// of one key take turns, so change must not call Update on its own key, nor
// keep the Conversation.
//
// If another replica wrote first, Update catches up and runs change again. If
// the write fails, Update returns the error and memory forgets the changes.
func (s *Channels) Update(ctx context.Context, key string, change func(*Conversation) error) error {
	return s.engine().Update(ctx, key, func(c *engine.Conversation) error { return change((*Conversation)(c)) })
}

// Read runs look on the key's conversation, or returns [ErrNotFound]. It does
// not wait for an Update under way, and may see what that has yet to store.
// Look must not change the Conversation.
func (s *Channels) Read(ctx context.Context, key string, look func(*Conversation) error) error {
	return s.engine().Read(ctx, key, func(c *engine.Conversation) error { return look((*Conversation)(c)) })
}

// Keys returns the key of every conversation, sorted. It leaves out one whose
// key cannot be read, for damage or a newer format.
func (s *Channels) Keys(ctx context.Context) ([]string, error) { return s.engine().Keys(ctx) }

// LastWrites returns what [Channels.Keys] does, each key with the time of its
// last write, and loads no conversation. The time is zero if it is unknown, as
// when the Store is no [ExpiringStore].
func (s *Channels) LastWrites(ctx context.Context) (map[string]time.Time, error) {
	return s.engine().LastWrites(ctx)
}

// Erase is [Conversation.Erase] for the key's conversation, and for the copies of
// those messages in the branches that package transport has made of it or beside it.
// A branch that is too damaged to read is deleted. An unknown key is [ErrNotFound].
//
// The key's own conversation goes last, so after an error Erase can be called again.
func (s *Channels) Erase(ctx context.Context, key string, messages ...ID) error {
	return s.engine().Erase(ctx, key, messages...)
}

// Clear erases a conversation's messages, hidden ones too. Its system prompt
// and settings stay. An unknown key is no error.
func (s *Channels) Clear(ctx context.Context, key string) error { return s.engine().Clear(ctx, key) }

// Delete erases a conversation from memory and from the Store, even one that is
// too damaged to load, and what was set aside under its key. An unknown key is
// no error.
func (s *Channels) Delete(ctx context.Context, key string) error { return s.engine().Delete(ctx, key) }

// Sweep deletes the conversations that nobody has written to for idle, and what
// was set aside that long ago. It returns their keys, sorted, even beside an
// error. It spares a conversation that these Channels are using, and one that
// any replica writes to meanwhile. Nothing calls Sweep for you.
//
// With no Store it sweeps memory. If the Store is no [ExpiringStore], the error
// is [errors.ErrUnsupported].
func (s *Channels) Sweep(ctx context.Context, idle time.Duration) (keys []string, err error) {
	return s.engine().Sweep(ctx, idle)
}

// SetAside moves the key's stored conversation out of the way if it is damaged,
// so that the key starts afresh. What is moved stays in the Store until Delete,
// Sweep or an erasure under that key. A sound conversation is left alone, so
// every replica that meets [ErrDamaged] may call SetAside and try again.
//
// If the Store is no [AsideStore], the damaged conversation stays as it is, and
// the error is both [ErrDamaged] and [errors.ErrUnsupported].
func (s *Channels) SetAside(ctx context.Context, key string) error {
	return s.engine().SetAside(ctx, key)
}

// Close cancels the background summaries and waits for them, and stores those
// that have finished since their last Update. Call it after the last Update.
func (s *Channels) Close(ctx context.Context) error { return s.engine().Close(ctx) }
