package transport_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// The store, of format version 2, holds a recall step and output that the client
// shortened. It stands for what users have on disk, so it must never be written again.
func TestAStoredRecallStepKeepsItsPlace(t *testing.T) {
	scratch := t.TempDir()
	require.NoError(t, os.CopyFS(scratch, os.DirFS("testdata/format2/store")))
	files, err := store.OpenFiles(scratch)
	require.NoError(t, err)
	r := newRig(t, transport.Config{Budget: 8000, Store: files})
	a := r.reader(strict.Anthropic, false)
	a.Header = http.Header{"X-Api-Key": {"test-key"}}
	history, err := os.ReadFile("testdata/format2/history.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(history, &a.History))
	require.NotContains(t, string(history), `"recall"`)

	r.say(a, "Thank you.")
	r.requireUntroubled()
	assert.Equal(t, []string{"xfhsjclcrmlvk6oex3bc~2jxcrlgiu6a4wr6bh7ed"}, r.keys())
	assert.Zero(t, r.count(contextmgr.EventRewound))
	assert.Regexp(t, `Let me look.*"query":"spare key".*recalled_messages.*blue heron.*It is under the heron`, r.last())
}
