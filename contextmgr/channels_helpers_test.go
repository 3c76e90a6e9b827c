package contextmgr_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/prune"
)

// lastingConfig holds about a dozen exchanges before it has to edit.
func lastingConfig(string) contextmgr.Config {
	return contextmgr.Config{
		Budget:     2000,
		Tokenizer:  contextmgr.TokenizerFunc(func(text string) int { return (len(text) + 3) / 4 }),
		Pruner:     &prune.Suggested{},
		Compressor: contextmgr.CompressorFunc(countingSummary),
	}
}

// countingSummary is a scripted summariser that repeats none of its source.
func countingSummary(_ context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
	last := span.Steps[span.Needed-1]
	return contextmgr.Summary{Text: fmt.Sprintf("Steps up to %d were discussed.", int(last[0].ID)), Steps: span.Needed}, nil
}

// markOf returns a word that only exchange n holds.
func markOf(n int) string { return fmt.Sprintf("zq%dqz", n) }

func nthQuestion(n int) contextmgr.Message {
	return contextmgr.User(fmt.Sprintf("Question %s. %s", markOf(n), strings.Repeat("Tell me more. ", 8)))
}

func nthAnswer(n int) contextmgr.Message {
	return contextmgr.Assistant(fmt.Sprintf("Answer %s. %s", markOf(n), strings.Repeat("Here is more. ", 20)))
}

func withSuggestion(reply contextmgr.Message, id contextmgr.ID) contextmgr.Message {
	return contextmgr.Assistant(fmt.Sprintf(`%s<prune_suggestions><context_summary>That is settled.</context_summary>`+
		`<suggestion id="%v" confidence="0.9" reason="Done with" /></prune_suggestions>`, reply.Text(), id))
}

// playExchange is one turn of an agent: a question, a Fit and the answer.
func playExchange(ctx context.Context, c *contextmgr.Conversation, n int) error {
	if _, err := c.Add(nthQuestion(n)); err != nil {
		return err
	}
	if _, err := c.Fit(ctx); err != nil {
		return err
	}
	_, err := c.AddReply(nthAnswer(n))
	return err
}

func playExchanges(t testing.TB, s *contextmgr.Channels, key string, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		require.NoError(t, s.Update(t.Context(), key, func(c *contextmgr.Conversation) error { return playExchange(t.Context(), c, n) }))
	}
}

func newReplica(t testing.TB, cfg contextmgr.ChannelsConfig) *contextmgr.Channels {
	t.Helper()
	if cfg.Config == nil {
		cfg.Config = lastingConfig
	}
	s, err := contextmgr.NewChannels(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close(context.Background())) })
	return s
}

func replicaOn(t testing.TB, store contextmgr.Store) *contextmgr.Channels {
	t.Helper()
	return newReplica(t, contextmgr.ChannelsConfig{Store: store})
}

func adding(text string) func(*contextmgr.Conversation) error {
	return func(c *contextmgr.Conversation) error {
		_, err := c.Add(contextmgr.User(text))
		return err
	}
}

// outwardState is all that a caller can learn of a Conversation.
type outwardState struct {
	Messages []contextmgr.Message
	LastEdit contextmgr.ID
	Edits    []contextmgr.Edit
	Archive  []contextmgr.Archived
	Pending  []contextmgr.Suggestion
	Usage    contextmgr.Usage
	Settings contextmgr.Settings
	Title    string
}

func outwardStateOf(c *contextmgr.Conversation) outwardState {
	view, usage := c.Peek(), c.Usage()
	edits := c.Edits()
	for i := range edits {
		edits[i].Messages = append([]contextmgr.ID{}, edits[i].Messages...) // Empty or nil makes no odds.
	}
	return outwardState{view.Messages, view.LastEdit, edits, c.Archive(), c.Pending(), usage, c.Settings(), (*engine.Conversation)(c).Transport().Model}
}

func readState(t testing.TB, s *contextmgr.Channels, key string) (state outwardState) {
	t.Helper()
	require.NoError(t, s.Read(t.Context(), key, func(c *contextmgr.Conversation) error {
		state = outwardStateOf(c)
		return nil
	}))
	return state
}

// readTexts returns the text of each message in the view, without its tag.
func readTexts(t testing.TB, s *contextmgr.Channels, key string) (texts []string) {
	t.Helper()
	require.NoError(t, s.Read(t.Context(), key, func(c *contextmgr.Conversation) error {
		for _, m := range c.Peek().Messages {
			if original, ok := c.Message(m.ID); ok {
				texts = append(texts, original.Text())
			}
		}
		return nil
	}))
	return texts
}

func storedText(t testing.TB, store contextmgr.Store, key string) string {
	t.Helper()
	batches, err := store.Load(t.Context(), key, math.MinInt64)
	require.NoError(t, err)
	var text strings.Builder
	for _, batch := range batches {
		text.Write(batch.Data)
	}
	return text.String()
}

// watchedStore lets a test see, change or fail what passes through it.
type watchedStore struct {
	memstore.Store
	onLoad   func([]contextmgr.Batch) ([]contextmgr.Batch, error)
	onAppend func(ctx context.Context, write func() error) error
}

func (s *watchedStore) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	batches, err := s.Store.Load(ctx, key, from)
	if err != nil || s.onLoad == nil {
		return batches, err
	}
	return s.onLoad(batches)
}

func (s *watchedStore) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	write := func() error { return s.Store.Append(ctx, key, batch) }
	if s.onAppend == nil {
		return write()
	}
	return s.onAppend(ctx, write)
}
