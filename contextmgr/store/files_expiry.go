package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// timedSince returns when the folder was first opened by a release that can expire.
// Nothing counts as idle from before then.
func (s *Files) timedSince() (time.Time, error) {
	path := filepath.Join(s.dir, lockDir, "since")
	if since, err := modified(path); err != nil || !since.IsZero() {
		return since, err
	}
	err := cmp.Or(makeDir(filepath.Dir(path)), os.WriteFile(path, nil, privateFile))
	touch(path)
	return time.Now(), err
}

// LastWrites returns every key with the time that its file was last modified.
// Its errors are those of [Files.Keys].
func (s *Files) LastWrites(ctx context.Context) (map[string]time.Time, error) {
	times := map[string]time.Time{}
	err := s.each(ctx, func(path string) error {
		log, err := readLog(path, headerOnly)
		if err == nil && log.exists() {
			times[log.key], err = modified(path)
		}
		return err
	})
	return times, err
}

// Expire implements [contextmgr.ExpiringStore]. It also removes what crashes have
// left of unfinished writes. It leaves a file of a newer format alone.
func (s *Files) Expire(ctx context.Context, cutoff time.Time, inUse func(key string) bool) ([]string, error) {
	since, err := s.timedSince()
	if err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	var keys []string
	err = s.each(ctx, func(path string) error {
		if err := os.RemoveAll(path + tempSuffix); err != nil {
			return err
		}
		setAside, err := modified(path + asideSuffix)
		if err == nil && setAside.Before(cutoff) {
			err = os.RemoveAll(path + asideSuffix)
		}
		written, statErr := modified(path)
		if err = cmp.Or(err, statErr); err != nil || written.IsZero() || !written.Before(cutoff) || !since.Before(cutoff) {
			return err
		}
		switch log, err := readLog(path, headerOnly); {
		case errors.Is(err, contextmgr.ErrDamaged):
			return removeLog(path)
		case errors.Is(err, contextmgr.ErrNewerFormat), err == nil && inUse(log.key):
			return nil
		case err != nil:
			return err
		default:
			if err = removeLog(path); err == nil {
				keys = append(keys, log.key)
			}
			return err
		}
	})
	return keys, err
}

// modified is zero for a file that is not there.
func modified(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err == nil {
		return info.ModTime(), nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return time.Time{}, err
}
