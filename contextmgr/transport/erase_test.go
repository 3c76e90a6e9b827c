package transport_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/erasetest"
	"github.com/winnow/winnow/internal/testkit/memstore"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func storageInFolder(t *testing.T, dir string) erasetest.Storage {
	return erasetest.Storage{
		Open: func() contextmgr.Store {
			files, err := store.OpenFiles(dir)
			require.NoError(t, err)
			return files
		},
		Dump: func() (all string) {
			require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(path)
				all += string(data)
				return err
			}))
			return all
		},
	}
}

func TestPromiseErasableInEachStore(t *testing.T) {
	t.Parallel()
	seeds := 6
	if testing.Short() {
		seeds = 1
	}
	t.Run("memory", func(t *testing.T) {
		erasetest.Run(t, seeds, func(*testing.T) erasetest.Storage {
			memory := &memstore.Store{}
			return erasetest.Storage{Open: func() contextmgr.Store { return memory }, Dump: memory.Dump}
		})
	})
	t.Run("files", func(t *testing.T) {
		erasetest.Run(t, (seeds+1)/2, func(t *testing.T) erasetest.Storage { return storageInFolder(t, t.TempDir()) })
	})
}

func (r *rig) agentOf(account, id string) *agenttest.Agent {
	a := r.agent(strict.OpenAIChat, false)
	a.Header.Set("X-Team-Key", account)
	a.Header.Set(transport.ConversationHeader, id)
	return a
}

func TestDeleteByNameTakesItsBranchesAndNoOtherName(t *testing.T) {
	r, ctx := newRig(t, transport.Config{Budget: 2000}), t.Context()
	names := []string{"job", "job~1", "job/job", "a/job", "job.", strings.Repeat("long", 100), strings.Repeat("long", 101)}
	for _, id := range names {
		r.chat(r.agentOf("ann", id), 3)
		title := r.agentOf("ann", id)
		title.System = "Write a title."
		r.say(title, "Something else.")
	}
	for i, id := range names {
		keys, err := r.Keys(ctx, id, nil)
		require.NoError(t, err)
		require.Len(t, keys, 2)
		require.NoError(t, r.Delete(ctx, id, nil))
		assert.Len(t, r.keys(), 2*(len(names)-i-1))
		assert.NotContains(t, r.keys(), keys[0])
		assert.ErrorIs(t, r.Delete(ctx, id, nil), contextmgr.ErrNotFound)
	}
	assert.ErrorContains(t, r.Delete(ctx, "", nil), "empty")
}

func TestANameIsNotTakenForAnotherAccounts(t *testing.T) {
	for _, account := range []func(*http.Request) string{nil, func(req *http.Request) string { return req.Header.Get("X-Team-Key") }} {
		r, ctx := newRig(t, transport.Config{Budget: 2000, Account: account}), t.Context()
		ann, bob := r.agentOf("ann", "job"), r.agentOf("bob", "job")
		r.say(bob, "Hello.")
		bobs := r.keys()
		assert.ErrorIs(t, r.Delete(ctx, "job", ann.Request(ctx)), contextmgr.ErrNotFound)
		if account != nil {
			assert.ErrorContains(t, r.Delete(ctx, "job", nil), "Config.Account")
		}
		r.say(ann, "Hello.")
		assert.ErrorContains(t, r.Delete(ctx, "job", nil), "whose")
		require.NoError(t, r.Delete(ctx, "job", ann.Request(ctx)))
		assert.Equal(t, bobs, r.keys())
	}
}

func TestErasureFollowsCopiesAndSparesTheSameWordsElsewhere(t *testing.T) {
	r, ctx := newRig(t, transport.Config{Budget: 2000}), t.Context()
	a, stranger := r.agent(strict.OpenAIChat, false), r.agent(strict.OpenAIChat, false)
	r.say(a, "Hello.")
	root := r.keys()[0]
	r.say(a, "Badge 7741.")
	fork := *a
	fork.History = slices.Clone(a.History)
	r.say(a, "Left.")
	r.say(&fork, "Right.")
	r.say(stranger, "Good day.")
	r.say(stranger, "Badge 7741.")
	require.Len(t, r.keys(), 3)

	require.NoError(t, r.Channels().Erase(ctx, root, 4))
	for agent, holds := range map[*agenttest.Agent]bool{a: false, &fork: false, stranger: true} {
		r.say(agent, "Go on.")
		assert.Equal(t, holds, strings.Contains(r.last(), "7741"))
	}
	assert.ErrorIs(t, r.Channels().Erase(ctx, root, 99), contextmgr.ErrNotFound)
	assert.ErrorIs(t, r.Channels().Erase(ctx, "job", 1), contextmgr.ErrNotFound)
}

func TestErasureReachesDamagedCopies(t *testing.T) {
	for _, setAside := range []bool{true, false} {
		t.Run(fmt.Sprint("set aside=", setAside), func(t *testing.T) {
			dir := t.TempDir()
			storage := storageInFolder(t, dir)
			r := newRig(t, transport.Config{Budget: 2000, Store: storage.Open()})
			a := r.agentOf("ann", "job")
			r.say(a, "Badge 7741-ZX.")
			logs, _ := filepath.Glob(filepath.Join(dir, "*.log"))
			data, err := os.ReadFile(logs[0])
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(logs[0], []byte(strings.Replace(string(data), "Badge", "Bodge", 1)), 0o600))
			if r.restart(); setAside {
				r.say(a, "Go on.")
			}
			require.Contains(t, storage.Dump(), "Bodge")

			_, err = r.Erase(t.Context(), "job", nil, func(m contextmgr.Message) bool { return strings.Contains(m.Text(), "7741-ZX") })
			require.NoError(t, err)
			assert.NotContains(t, storage.Dump(), "7741-ZX")
		})
	}
}
