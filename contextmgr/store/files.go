package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

const (
	logSuffix   = ".log"
	tempSuffix  = ".tmp"
	asideSuffix = ".damaged" // a folder of the logs that one key has had set aside

	privateDir  = 0o700
	privateFile = 0o600
)

// Files is a [contextmgr.Store] that keeps each conversation in a file of its
// own. Any number of goroutines and processes on one machine may share the
// folder. It holds nothing open between calls, so there is nothing to close.
//
// A full disk gives an error and leaves the log as it was. A folder that is emptied
// or removed while in use is an empty store.
type Files struct {
	dir   string
	locks *locks
}

var (
	_ contextmgr.AsideStore    = (*Files)(nil)
	_ contextmgr.ExpiringStore = (*Files)(nil)
)

// OpenFiles opens the store in dir, making the folder if need be. What it
// creates is readable by the owner alone, or on Windows by whoever may read the folder.
func OpenFiles(dir string) (*Files, error) {
	if dir == "" {
		return nil, errors.New("store: the folder's name is empty")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	lockDir := filepath.Join(dir, "locks")
	if err := makeDir(lockDir); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	s := &Files{dir: dir, locks: newLocks(lockDir)}
	_, _ = s.timedSince() // Only Expire needs it, and tries again.
	return s, nil
}

// Load returns the key's batches from a Seq on. It leaves out a last write that
// a crash interrupted; any other fault in what it reads is [contextmgr.ErrDamaged].
func (s *Files) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	var batches []contextmgr.Batch
	err := s.locked(ctx, keyID(key), func(path string) (err error) {
		batches, err = loadFile(path, from)
		return err
	})
	return batches, err
}

func loadFile(path string, from int64) (batches []contextmgr.Batch, err error) {
	err = withLog(path, os.O_RDONLY, func(_ *os.File, log logReader) (err error) {
		batches, _, err = log.read(from)
		return err
	})
	if errors.Is(err, errNoLog) {
		return nil, nil
	}
	return batches, err
}

// Append adds a batch and syncs it to the disk.
func (s *Files) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if err := validate(batch); err != nil {
		return fmt.Errorf("store: %w", err)
	}
	return s.locked(ctx, keyID(key), func(path string) error {
		err := withLog(path, os.O_RDWR, func(file *os.File, log logReader) error {
			_, end, err := log.read(math.MaxInt64)
			switch {
			case err != nil:
				return err
			case batch.Seq != end.seq || batch.Origin != log.origin:
				return contextmgr.ErrConflict
			case batch.Snapshot:
				return nil // Replaced below: Windows cannot replace an open file.
			}
			return appendBatch(file, log, end, batch)
		})
		isNew := errors.Is(err, errNoLog)
		switch {
		case isNew && batch.Seq != 1:
			return contextmgr.ErrConflict
		case isNew || err == nil && batch.Snapshot:
			if batch.Erases {
				if err := os.RemoveAll(path + asideSuffix); err != nil {
					return err
				}
			}
			return replaceFile(path, encodeFile(key, batch))
		}
		return err
	})
}

// Keys returns every key, sorted. If some files cannot be read, it returns the
// keys of the others and an error that names them.
func (s *Files) Keys(ctx context.Context) ([]string, error) {
	times, err := s.LastWrites(ctx)
	return slices.Sorted(maps.Keys(times)), err
}

func keyOf(path string) (key string, err error) {
	err = withLog(path, os.O_RDONLY, func(_ *os.File, log logReader) error {
		key = log.key
		return nil
	})
	return key, err
}

// each visits, under its lock, the path of every log that has left any trace.
// It goes on after a failure. An outage is reported in preference to damage,
// which a caller may pass over.
func (s *Files) each(ctx context.Context, visit func(path string) error) error {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("store: %w", err)
	}
	var ids []string
	for _, entry := range entries {
		id, rest, isLog := strings.Cut(entry.Name(), logSuffix)
		if isLog && slices.Contains([]string{"", tempSuffix, asideSuffix}, rest) &&
			len(id) == len(keyID("")) && strings.Trim(id, "0123456789abcdef") == "" {
			ids = append(ids, id)
		}
	}
	var outages, faults []error
	for _, id := range slices.Compact(ids) {
		switch err := s.locked(ctx, id, visit); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, contextmgr.ErrDamaged), errors.Is(err, contextmgr.ErrNewerFormat):
			faults = append(faults, err)
		case !errors.Is(err, errNoLog):
			outages = append(outages, err)
		}
	}
	return cmp.Or(ctx.Err(), errors.Join(outages...), errors.Join(faults...))
}

// Delete removes the key's file, damaged or not, any unfinished copy of it, and
// what was set aside.
func (s *Files) Delete(ctx context.Context, key string) error {
	return s.locked(ctx, keyID(key), removeLog)
}

// removeLog takes the log last, so that after a failure its key is still listed.
func removeLog(path string) error {
	for _, name := range []string{path + asideSuffix, path + tempSuffix, path} {
		if err := os.RemoveAll(name); err != nil {
			return err
		}
	}
	return syncDir(filepath.Dir(path))
}

// SetAside moves a damaged file, unchanged, into a folder of the same name with
// ".damaged" added.
func (s *Files) SetAside(ctx context.Context, key string, damaged func([]contextmgr.Batch) bool) error {
	return s.locked(ctx, keyID(key), func(path string) error {
		batches, err := loadFile(path, 1)
		if move, err := mustMove(batches, err, damaged); !move {
			return err
		}
		aside := path + asideSuffix
		if err := makeDir(aside); err != nil {
			return err
		}
		if err := os.Rename(path, filepath.Join(aside, rand.Text())); err != nil {
			return err
		}
		touch(aside)
		return errors.Join(syncDir(aside), syncDir(s.dir))
	})
}

// locked runs fn on the path of a log that nobody else can touch meanwhile.
func (s *Files) locked(ctx context.Context, id string, fn func(path string) error) error {
	path := filepath.Join(s.dir, id+logSuffix)
	err := s.locks.hold(ctx, id, func() error { return fn(path) })
	if err == nil || errors.Is(err, contextmgr.ErrConflict) {
		return err
	}
	if _, namesFile := errors.AsType[*fs.PathError](err); namesFile {
		return fmt.Errorf("store: %w", err)
	}
	return fmt.Errorf("store: %s: %w", path, err)
}

var errNoLog = errors.New("no such log")

func withLog(path string, flag int, fn func(*os.File, logReader) error) error {
	file, err := os.OpenFile(path, flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return errNoLog
	}
	if err != nil {
		return err
	}
	defer file.Close() // Whatever matters has been synced.
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return fmt.Errorf("%w: it is a folder", contextmgr.ErrDamaged)
	}
	log, err := newLogReader(file, info.Size())
	if err != nil {
		return err
	}
	if filepath.Base(path) != keyID(log.key)+logSuffix {
		return fmt.Errorf("%w: the file belongs to another key", contextmgr.ErrDamaged)
	}
	return fn(file, log)
}
