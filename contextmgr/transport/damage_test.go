package transport_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestDamagedConversationsAreSetAsideAndRebuilt(t *testing.T) {
	for name, id := range map[string]string{"forks": "", "named": "mine"} {
		dir := t.TempDir()
		files, err := store.OpenFiles(dir)
		require.NoError(t, err)
		r := newRig(t, transport.Config{Budget: 9000, Store: files})
		first, second := r.agent(strict.OpenAIChat, false), r.agent(strict.OpenAIChat, true)
		first.Header.Set(transport.ConversationHeader, id)
		for number, a := range []*agenttest.Agent{first, second} {
			r.say(a, "Hello.")
			r.say(a, prose(number, 5))
			r.chat(a, 2)
		}
		logs, err := filepath.Glob(filepath.Join(dir, "*.log"))
		require.NoError(t, err)
		var damaged []string
		for _, log := range logs {
			data, err := os.ReadFile(log)
			require.NoError(t, err)
			data[len(data)/2] ^= 1
			require.NoError(t, os.WriteFile(log, data, 0o600))
			damaged = append(damaged, string(data))
		}

		r.restart()
		r.chat(first, 2)
		r.chat(second, 2)
		assert.Contains(t, r.last(), tagged, name)
		assert.Equal(t, 2, r.count(transport.EventSetAside), name)
		var kept []string
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(path)
			kept = append(kept, string(data))
			return err
		}))
		assert.Subset(t, kept, damaged, name)
	}
}
