package store

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store/storetest"
)

const testKey = "chat/1"

func openFiles(t testing.TB, dir string) *Files {
	t.Helper()
	s, err := OpenFiles(dir)
	require.NoError(t, err)
	return s
}

func numbered(seq int64, size int) contextmgr.Batch {
	return contextmgr.Batch{Seq: seq, Origin: 7, Data: fmt.Appendf(nil, `"batch %d %s"`, seq, strings.Repeat("x", size))}
}

// filled returns a store whose one log has a batch of each size, and its path.
func filled(t testing.TB, sizes ...int) (*Files, string, []contextmgr.Batch) {
	t.Helper()
	s := openFiles(t, t.TempDir())
	var log []contextmgr.Batch
	for i, size := range sizes {
		log = append(log, numbered(int64(i+1), size))
		require.NoError(t, s.Append(t.Context(), testKey, log[i]))
	}
	return s, filepath.Join(s.dir, keyID(testKey)+logSuffix), log
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func writeFile(t testing.TB, path string, content []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, content, privateFile))
}

func requireLog(t testing.TB, s *Files, want []contextmgr.Batch) {
	t.Helper()
	got, err := s.Load(t.Context(), testKey, 1)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

// walk visits dir and everything in it. A folder has no content.
func walk(t *testing.T, dir string, visit func(path string, mode fs.FileMode, content string)) {
	t.Helper()
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		require.NoError(t, err)
		var content []byte
		if !info.IsDir() {
			content = readFile(t, path)
		}
		visit(path, info.Mode(), string(content))
		return nil
	}))
}

func TestFilesConform(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, storetest.TestStore(t.Context(), func() (contextmgr.Store, error) { return OpenFiles(dir) }))
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "new")
	require.NoError(t, openFiles(t, filepath.Join(dir, "nested")).Append(t.Context(), "../up", numbered(1, 0)))
	seen := 0
	walk(t, dir, func(path string, mode fs.FileMode, _ string) {
		assert.Zero(t, mode.Perm()&0o077, path)
		seen++
	})
	assert.Equal(t, 6, seen, "three folders, a lock, the start of timing and a log")
}

func TestErasedTextLeavesTheFolder(t *testing.T) {
	for name, erase := range map[string]func(*Files) error{
		"delete": func(s *Files) error { return s.Delete(t.Context(), testKey) },
		"snapshot": func(s *Files) error {
			return s.Append(t.Context(), testKey, contextmgr.Batch{Seq: 3, Origin: 7, Snapshot: true, Data: []byte("{}")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, path, _ := filled(t, 10, 10)
			writeFile(t, path+tempSuffix, readFile(t, path)) // As a crash during a snapshot leaves it.
			require.NoError(t, erase(s))
			walk(t, s.dir, func(path string, _ fs.FileMode, content string) {
				assert.NotContains(t, content, "batch", path)
			})
		})
	}
}

func TestOpenFilesRefusesWhatIsNoFolder(t *testing.T) {
	_, err := OpenFiles("")
	require.ErrorContains(t, err, "empty")
	_, path, _ := filled(t, 0)
	_, err = OpenFiles(path)
	require.ErrorContains(t, err, path)
}

func TestAppendRefusesWhatIsNotOneLine(t *testing.T) {
	s, _, log := filled(t, 0)
	for _, data := range []string{"{\n}", "\"\x00\"", "\"\xff\""} {
		err := s.Append(t.Context(), testKey, contextmgr.Batch{Seq: 2, Origin: 7, Data: []byte(data)})
		require.ErrorContains(t, err, "one line of UTF-8")
	}
	requireLog(t, s, log)
}

func TestKeysIgnoresStrangersAndNamesDamage(t *testing.T) {
	s, path, _ := filled(t, 0)
	for _, name := range []string{"server.log", ".DS_Store", filepath.Base(path) + tempSuffix} {
		writeFile(t, filepath.Join(s.dir, name), []byte("not a log"))
	}
	keys, err := s.Keys(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{testKey}, keys)

	misplaced := filepath.Join(s.dir, keyID("other")+logSuffix)
	writeFile(t, misplaced, readFile(t, path))
	keys, err = s.Keys(t.Context())
	require.ErrorIs(t, err, contextmgr.ErrDamaged)
	require.ErrorContains(t, err, misplaced)
	assert.Equal(t, []string{testKey}, keys)
	require.NoError(t, s.Delete(t.Context(), "other"))
	assert.NoFileExists(t, misplaced)
}

func TestWaitingForALockEndsWithTheContext(t *testing.T) {
	s, _, log := filled(t, 0)
	require.NoError(t, s.locked(t.Context(), keyID(testKey), func(string) error {
		for _, waiter := range []*Files{s, openFiles(t, s.dir)} {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			assert.ErrorIs(t, waiter.Append(ctx, testKey, numbered(2, 0)), context.DeadlineExceeded)
			cancel()
		}
		return nil
	}))
	requireLog(t, s, log)
}

func TestAFolderThatCannotBeMadeAgainSaysWhy(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	s := openFiles(t, dir)
	require.NoError(t, os.RemoveAll(dir))
	if err := os.Symlink("unmounted", dir); err != nil {
		t.Skip("skipped: ", err)
	}
	_, err := s.Load(t.Context(), testKey, 1)
	require.ErrorIs(t, err, fs.ErrExist)
}
