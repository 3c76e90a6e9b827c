package store

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

func expireIdle(t *testing.T, s *Files, idle time.Duration) []string {
	t.Helper()
	keys, err := s.Expire(t.Context(), time.Now().Add(-idle), func(string) bool { return false })
	require.NoError(t, err)
	return keys
}

func TestAFolderFromBeforeExpiryIsIdleFromItsFirstOpening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, keyID(testKey)+logSuffix)
		writeFile(t, path, longLog(2, 0))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(-1, 0, 0)))

		s := openFiles(t, dir)
		time.Sleep(time.Hour)
		assert.Empty(t, expireIdle(t, s, time.Hour))
		requireLog(t, s, []contextmgr.Batch{numbered(1, 0), numbered(2, 0)})
		assert.Equal(t, longLog(2, 0), readFile(t, path))

		time.Sleep(time.Second)
		assert.Equal(t, []string{testKey}, expireIdle(t, openFiles(t, dir), time.Hour))
	})
}

func TestExpiryTakesWhatHasNoKeyButNotANewerFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openFiles(t, t.TempDir())
		leave := func(name, content string) string {
			path := filepath.Join(s.dir, name)
			writeFile(t, path, []byte(content))
			touch(path)
			return path
		}
		damaged := leave(keyID("damaged")+logSuffix, "no header")
		unfinished := leave(keyID("crashed")+logSuffix+tempSuffix, "half a first write")
		newer := leave(keyID("newer")+logSuffix, "winnow-log 2\n")
		stranger := leave("server.log", "not ours")
		assert.Empty(t, expireIdle(t, s, time.Hour))
		assert.FileExists(t, damaged)

		time.Sleep(2 * time.Hour)
		assert.Empty(t, expireIdle(t, s, time.Hour))
		assert.NoFileExists(t, damaged)
		assert.NoFileExists(t, unfinished)
		assert.FileExists(t, newer)
		assert.FileExists(t, stranger)
	})
}
