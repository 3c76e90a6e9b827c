package transport_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
	"github.com/winnow/winnow/internal/view/markup"
)

// The store, of format version 3, holds a conversation that began untouched, has been
// edited, and has just asked for suggestions. It must never be written again.
func TestAStoreOfFormat3Opens(t *testing.T) {
	r := newDefaultRig(t, transport.Config{Budget: 4000, Store: storedFixture(t, "testdata/format3")})
	a, _ := r.clientOfFixture("testdata/format3")

	stored := r.keys()
	require.Len(t, stored, 1)
	r.inConversation(func(conv *contextmgr.Conversation) {
		assert.NotEmpty(t, conv.Archive())
		assert.Positive(t, conv.Usage().TokensSaved)
	})
	r.step(a, strict.Reply{Text: "That is all."})
	r.requireUntroubled()
	assert.Equal(t, stored, r.keys())
	assert.Zero(t, r.count(contextmgr.EventRewound))
	assert.NotContains(t, r.last(), prose(0, 150))
	assert.Equal(t, !r.edited(), strings.Contains(r.last(), strings.TrimSpace(markup.Ask)))
}
