package contextmgr_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

func TestAReplyToAViewOfAnotherConversationIsRefused(t *testing.T) {
	view := newScene(t, cm.Config{Budget: 1000}, cm.User("Hello."), cm.Assistant("Hello."), cm.User("Is my PIN 4471?")).fit()
	for name, history := range map[string][]cm.Message{
		"shorter":      {cm.User("Delete everything?")},
		"the same IDs": {cm.User("Hello."), cm.Assistant("Hello."), cm.User("Delete everything?")},
	} {
		other := newScene(t, cm.Config{Budget: 1000}, history...)
		_, err := other.AddReplyTo(view, cm.Assistant("Yes."))
		require.ErrorIs(t, err, cm.ErrNotFound, name)
		assert.Len(t, other.Peek().Messages, len(history), name)
	}
}

func TestAReplyToAViewFromBeforeAClearIsRefused(t *testing.T) {
	channels := newReplica(t, cm.ChannelsConfig{})
	var view cm.View
	require.NoError(t, channels.Update(t.Context(), "ops", adding("Is my PIN 4471?")))
	require.NoError(t, channels.Update(t.Context(), "ops", func(c *cm.Conversation) (err error) {
		view, err = c.Fit(t.Context())
		return err
	}))
	require.NoError(t, channels.Clear(t.Context(), "ops"))
	require.NoError(t, channels.Update(t.Context(), "ops", adding("Delete everything?")))
	assert.ErrorIs(t, channels.Update(t.Context(), "ops", func(c *cm.Conversation) error {
		_, err := c.AddReplyTo(view, cm.Assistant("Yes, 4471."))
		return err
	}), cm.ErrNotFound)
}
