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
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/winnow/winnow/contextmgr"
)

const (
	logSuffix   = ".log"
	tempSuffix  = ".tmp"
	asideSuffix = ".damaged" // a folder of the logs that one key has had set aside

	// lockCount is part of the stored format: processes must agree on which lock guards a
	// log. A fixed set bounds the open files, and leaves no trace of a deleted key.
	lockCount, lockDir = 64, "locks"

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
	dir string
	// turns queues this process's goroutines for each lock, so that only one of them polls.
	turns [lockCount]chan struct{}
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
	abs, err := filepath.Abs(dir)
	if err == nil {
		err = makeDir(filepath.Join(abs, lockDir))
	}
	if err != nil {
		return nil, describe(dir, err)
	}
	s := &Files{dir: abs}
	for i := range s.turns {
		s.turns[i] = make(chan struct{}, 1)
	}
	_, _ = s.timedSince() // Only Expire needs it, and tries again.
	return s, nil
}

// Load returns the key's batches from a Seq on. It leaves out a last write that
// a crash interrupted; any other fault in what it reads is [contextmgr.ErrDamaged].
func (s *Files) Load(ctx context.Context, key string, from int64) (batches []contextmgr.Batch, err error) {
	err = s.locked(ctx, keyID(key), func(path string) error {
		log, err := readLog(path, max(1, from))
		batches = log.batches
		return err
	})
	return batches, err
}

// Append adds a batch and syncs it to the disk.
func (s *Files) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if err := validate(batch); err != nil {
		return err
	}
	return s.locked(ctx, keyID(key), func(path string) error {
		switch log, err := readLog(path, math.MaxInt64); {
		case err != nil:
			return err
		case batch.Seq != log.end.seq, log.exists() && batch.Origin != log.origin:
			return contextmgr.ErrConflict
		case log.exists() && !batch.Snapshot:
			return appendBatch(path, log, batch)
		case batch.Erases:
			if err := os.RemoveAll(path + asideSuffix); err != nil {
				return err
			}
		}
		return replaceFile(path, encodeFile(key, batch))
	})
}

// Keys returns every key, sorted. If some files cannot be read, it returns the
// keys of the others and an error that names them.
func (s *Files) Keys(ctx context.Context) ([]string, error) {
	times, err := s.LastWrites(ctx)
	return slices.Sorted(maps.Keys(times)), err
}

// logName matches a log, its unfinished copy and what was set aside.
var logName = regexp.MustCompile(`^([0-9a-f]{64})\.log(?:\.tmp|\.damaged)?$`)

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
		if name := logName.FindStringSubmatch(entry.Name()); name != nil {
			ids = append(ids, name[1])
		}
	}
	var outages, faults []error
	for _, id := range slices.Compact(ids) {
		switch err := s.locked(ctx, id, visit); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, contextmgr.ErrDamaged), errors.Is(err, contextmgr.ErrNewerFormat):
			faults = append(faults, err)
		default:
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
		log, err := readLog(path, 1)
		if move := errors.Is(err, contextmgr.ErrDamaged) || len(log.batches) > 0 && damaged(log.batches); !move {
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
	firstByte, _ := strconv.ParseUint(id[:2], 16, 8) // An id is hexadecimal.
	n := firstByte % lockCount
	select {
	case s.turns[n] <- struct{}{}:
		defer func() { <-s.turns[n] }()
	case <-ctx.Done():
		return describe(path, ctx.Err())
	}
	lock := flock.New(filepath.Join(s.dir, lockDir, fmt.Sprintf("%02d", n)), flock.SetPermissions(privateFile))
	defer lock.Close()
	_, err := lock.TryLockContext(ctx, time.Millisecond)
	if errors.Is(err, fs.ErrNotExist) { // Someone has emptied the store's folder.
		if err = makeDir(filepath.Dir(lock.Path())); err == nil {
			_, err = lock.TryLockContext(ctx, time.Millisecond)
		}
	}
	if err == nil {
		err = fn(path)
	}
	if _, namesFile := errors.AsType[*fs.PathError](err); namesFile {
		return fmt.Errorf("store: %w", err)
	}
	return describe(path, err)
}
