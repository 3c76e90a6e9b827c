package contextmgr_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

// This holds what version 2 added, but for recall steps and replaced output, which are
// in the transport's test data. Like that of version 1, it is never written again.
const format2Dir = "testdata/format2"

func checkFormat2(t *testing.T, c *contextmgr.Conversation) {
	t.Helper()
	content, err := os.ReadFile(format2Dir + "/content.txt")
	require.NoError(t, err)
	assert.Equal(t, string(content), fixtureContent(c))

	moved, _ := c.Message(50)
	assert.Equal(t, []any{contextmgr.ID(52), "ben", "post-22"}, []any{moved.ID, moved.Speaker, moved.Key}, "it made way for a reply")
	assert.True(t, moved.Time.Equal(time.Date(2026, 3, 1, 9, 22, 0, 0, time.UTC)))
	result, _ := c.Message(45)
	assert.True(t, result.Parts[0].Failed)
	assert.Equal(t, []contextmgr.ID{3}, c.Find(func(m contextmgr.Message) bool { return m.Key == "post-1" }), "it went for MaxHidden")
	assert.NotContains(t, shownText(c.Peek()), "4471")
	for n := range 20 {
		require.NoError(t, playExchange(t.Context(), c, 100+n))
	}
}

func TestASavedConversationOfFormat2Opens(t *testing.T) {
	saved, err := os.ReadFile(format2Dir + "/saved.json")
	require.NoError(t, err)
	c, err := contextmgr.Load(fixtureConfig(""), saved)
	require.NoError(t, err)
	checkFormat2(t, c)
}

func TestAFileStoreOfFormat2Opens(t *testing.T) {
	cfg := contextmgr.ChannelsConfig{Store: openStoreFixture(t, format2Dir+"/store"), Config: fixtureConfig}
	s := newReplica(t, cfg)
	require.NoError(t, s.Update(t.Context(), fixtureKey, func(c *contextmgr.Conversation) error {
		checkFormat2(t, c)
		return nil
	}))
	assert.Equal(t, readState(t, s, fixtureKey), readState(t, newReplica(t, cfg), fixtureKey))
}
