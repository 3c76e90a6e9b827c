package transport_test

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

// storedFixture opens a copy of a fixture's store, so that the original is never written.
func storedFixture(t *testing.T, dir string) contextmgr.Store {
	t.Helper()
	scratch := t.TempDir()
	require.NoError(t, os.CopyFS(scratch, os.DirFS(dir+"/store")))
	files, err := store.OpenFiles(scratch)
	require.NoError(t, err)
	return files
}

// clientOfFixture returns the agent whose conversation a fixture holds, and its history as saved.
func (r *rig) clientOfFixture(dir string) (*agenttest.Agent, []byte) {
	r.t.Helper()
	a := r.reader(strict.Anthropic, false)
	a.Header = http.Header{"X-Api-Key": {"test-key"}}
	history, err := os.ReadFile(dir + "/history.json")
	require.NoError(r.t, err)
	require.NoError(r.t, json.Unmarshal(history, &a.History))
	return a, history
}
