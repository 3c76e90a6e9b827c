package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// appendBatch writes a batch at the log's end, in place of any torn write there.
func appendBatch(path string, log logFile, batch contextmgr.Batch) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close() // Whatever matters has been synced.
	end := log.end
	if end.seq == log.first.seq+1 {
		// Whoever renamed this file into place may have died before syncing that.
		if err := syncDir(filepath.Dir(path)); err != nil {
			return err
		}
	}
	if end.offset < log.size {
		if err := errors.Join(file.Truncate(end.offset), file.Sync()); err != nil {
			return err
		}
	}
	if err := writeSynced(file, encodeBatch(batch), end.offset); err != nil {
		return errors.Join(err, file.Truncate(end.offset))
	}
	// The batch is safe, and a mark that lags only makes the next read longer.
	_, _ = file.WriteAt(encodeMark(end), markOffset)
	touch(path)
	return nil
}

// replaceFile gives path its new content in one step, or leaves it as it was.
func replaceFile(path string, content []byte) error {
	temp := path + tempSuffix
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateFile)
	if err != nil {
		return err
	}
	err = errors.Join(writeSynced(file, content, 0), file.Close())
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	touch(path)
	return syncDir(filepath.Dir(path))
}

// touch dates a write by the clock that a cutoff comes from. The file system's
// own is coarser, but will do if this fails.
func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

func writeSynced(file *os.File, data []byte, offset int64) error {
	if _, err := file.WriteAt(data, offset); err != nil {
		return err
	}
	return file.Sync()
}

// makeDir is [os.MkdirAll] with each new folder synced into its parent.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return cmp.Or(makeDir(filepath.Dir(dir)), os.MkdirAll(dir, privateDir), syncDir(filepath.Dir(dir)))
	}
	return os.MkdirAll(dir, privateDir)
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a folder.
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
