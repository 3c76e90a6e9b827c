package contextmgr_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
)

func filesIn(t *testing.T, dir string) *store.Files {
	t.Helper()
	files, err := store.OpenFiles(dir)
	require.NoError(t, err)
	return files
}

func folderText(t *testing.T, dir string) (text string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		text += string(content)
		return err
	}))
	return text
}

func appendRawBatch(t *testing.T, s contextmgr.Store, key, data string) {
	t.Helper()
	log, err := s.Load(t.Context(), key, 1)
	require.NoError(t, err)
	last := log[len(log)-1]
	require.NoError(t, s.Append(t.Context(), key, contextmgr.Batch{Seq: last.Seq + 1, Origin: last.Origin, Data: []byte(data)}))
}

// rewriteOnlyLog changes the one conversation's file in dir.
func rewriteOnlyLog(t *testing.T, dir string, change func([]byte)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.log"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	content, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	change(content)
	require.NoError(t, os.WriteFile(paths[0], content, 0o600))
}

func requireOnlyFault(t *testing.T, err, want error) {
	t.Helper()
	require.Error(t, err)
	for _, kind := range []error{contextmgr.ErrDamaged, contextmgr.ErrNewerFormat, contextmgr.ErrUnavailable} {
		require.Equal(t, errors.Is(kind, want), errors.Is(err, kind), "is %q %q?", err, kind)
	}
}

func TestReplicasSetDamageAsideAndLoseNothing(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, string){
		"header": func(t *testing.T, dir string) { rewriteOnlyLog(t, dir, func(c []byte) { c[20] ^= 1 }) },
		"batch":  func(t *testing.T, dir string) { rewriteOnlyLog(t, dir, func(c []byte) { c[len(c)-5] ^= 1 }) },
		"replay": func(t *testing.T, dir string) { appendRawBatch(t, filesIn(t, dir), "a", `{"winnow":1}`) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := replicaOn(t, filesIn(t, dir))
			require.NoError(t, s.Update(t.Context(), "a", adding("old words")))
			damage(t, dir)
			requireOnlyFault(t, s.Update(t.Context(), "a", adding("refused")), contextmgr.ErrDamaged)
			require.NoError(t, s.Update(t.Context(), "b", adding("bystander")))
			keys, err := s.Keys(t.Context())
			require.NoError(t, err)
			assert.Contains(t, keys, "b")

			want := []string{"one", "two", "three", "four"}
			var running sync.WaitGroup
			for _, text := range want {
				replica := replicaOn(t, filesIn(t, dir))
				running.Go(func() {
					assert.NoError(t, replica.SetAside(t.Context(), "a"))
					assert.NoError(t, replica.Update(t.Context(), "a", adding(text)))
				})
			}
			running.Wait()
			require.NoError(t, s.SetAside(t.Context(), "a"))
			assert.ElementsMatch(t, want, readTexts(t, s, "a"))
			requireKeys(t, s, "a", "b")
			assert.Contains(t, folderText(t, dir), "old words")

			require.NoError(t, s.Delete(t.Context(), "a"))
			assert.NotContains(t, folderText(t, dir), "old words")
		})
	}
}

func TestANewerFormatIsNeverSetAside(t *testing.T) {
	for name, upgrade := range map[string]func(*testing.T, string){
		"file":  func(t *testing.T, dir string) { rewriteOnlyLog(t, dir, func(c []byte) { copy(c, "winnow-log 9") }) },
		"batch": func(t *testing.T, dir string) { appendRawBatch(t, filesIn(t, dir), "a", `{"records":7,"winnow":99}`) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := replicaOn(t, filesIn(t, dir))
			require.NoError(t, s.Update(t.Context(), "a", adding("one")))
			upgrade(t, dir)
			requireOnlyFault(t, s.SetAside(t.Context(), "a"), contextmgr.ErrNewerFormat)
			requireOnlyFault(t, s.Update(t.Context(), "a", adding("two")), contextmgr.ErrNewerFormat)
			_, err := s.Keys(t.Context())
			require.NoError(t, err)
		})
	}
}

// plainStore hides the optional methods of a Store.
type plainStore struct{ contextmgr.Store }

func TestAPlainStoreKeepsItsDamageInPlace(t *testing.T) {
	shared := plainStore{filesIn(t, t.TempDir())}
	s := replicaOn(t, shared)
	require.NoError(t, s.Update(t.Context(), "a", adding("one")))
	require.NoError(t, s.SetAside(t.Context(), "a"))
	appendRawBatch(t, shared, "a", "{}")
	before := storedText(t, shared, "a")
	err := s.SetAside(t.Context(), "a")
	requireOnlyFault(t, err, contextmgr.ErrDamaged)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Equal(t, before, storedText(t, shared, "a"))
}

func TestAnEmptiedFolderIsAnEmptyStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	s := replicaOn(t, filesIn(t, dir))
	for _, text := range []string{"one", "two"} {
		require.NoError(t, s.Update(t.Context(), "a", adding(text)))
		assert.Equal(t, []string{text}, readTexts(t, s, "a"))
		require.NoError(t, os.RemoveAll(dir))
		requireKeys(t, s)
	}
}

func TestAnOutageDiffersFromTheCallersOwnError(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	s, own := replicaOn(t, filesIn(t, dir)), errors.New("the caller's own")
	requireOnlyFault(t, s.Update(t.Context(), "a", func(*contextmgr.Conversation) error { return own }), nil)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Keys(ctx)
	requireOnlyFault(t, err, nil)

	requireOnlyFault(t, s.Update(t.Context(), "a", func(c *contextmgr.Conversation) error {
		require.NoError(t, errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)))
		return adding("unwritten")(c)
	}), contextmgr.ErrUnavailable)
	_, err = s.Keys(t.Context())
	for _, err := range []error{err, s.Read(t.Context(), "a", lookAtNothing), s.Delete(t.Context(), "a"), s.SetAside(t.Context(), "a")} {
		requireOnlyFault(t, err, contextmgr.ErrUnavailable)
	}
}
