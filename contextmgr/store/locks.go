package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// lockCount is part of the stored format: processes must agree on which lock
// guards a log. A fixed set bounds the open files, and leaves no trace of a
// deleted key.
const lockCount = 64

const lockRetry = time.Millisecond

// locks keeps goroutines and processes from using one log at once.
type locks struct {
	dir string

	// turns queues this process's goroutines, so that only one of them polls.
	turns [lockCount]chan struct{}
}

func newLocks(dir string) *locks {
	l := &locks{dir: dir}
	for i := range l.turns {
		l.turns[i] = make(chan struct{}, 1)
	}
	return l
}

func (l *locks) hold(ctx context.Context, id string, fn func() error) error {
	firstByte, err := strconv.ParseUint(id[:2], 16, 8)
	if err != nil {
		return err
	}
	n := firstByte % lockCount
	select {
	case l.turns[n] <- struct{}{}:
		defer func() { <-l.turns[n] }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lock := flock.New(filepath.Join(l.dir, fmt.Sprintf("%02d", n)), flock.SetPermissions(privateFile))
	defer lock.Close()
	_, err = lock.TryLockContext(ctx, lockRetry)
	if errors.Is(err, fs.ErrNotExist) { // Someone has emptied the store's folder.
		if err = makeDir(l.dir); err == nil {
			_, err = lock.TryLockContext(ctx, lockRetry)
		}
	}
	if err != nil {
		return err
	}
	return fn()
}
