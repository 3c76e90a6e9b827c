package transport_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
)

// The store, of format version 2, holds a recall step and output that the client
// shortened. It stands for what users have on disk, so it must never be written again.
func TestAStoredRecallStepKeepsItsPlace(t *testing.T) {
	r := newRig(t, transport.Config{Budget: 8000, Store: storedFixture(t, "testdata/format2")})
	a, history := r.clientOfFixture("testdata/format2")
	require.NotContains(t, string(history), `"recall"`)

	r.say(a, "Thank you.")
	r.requireUntroubled()
	assert.Equal(t, []string{"xfhsjclcrmlvk6oex3bc~2jxcrlgiu6a4wr6bh7ed"}, r.keys())
	assert.Zero(t, r.count(contextmgr.EventRewound))
	assert.Regexp(t, `Let me look.*"query":"spare key".*recalled_messages.*blue heron.*It is under the heron`, r.last())
}
