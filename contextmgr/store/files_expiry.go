package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// sinceFile, in the folder of locks, is dated when the folder was first opened
// by a release that can expire. Nothing counts as idle from before then.
const sinceFile = "since"

func (s *Files) timedSince() (time.Time, error) {
	path := filepath.Join(s.locks.dir, sinceFile)
	if since, err := modified(path); !errors.Is(err, fs.ErrNotExist) {
		return since, err
	}
	if err := makeDir(s.locks.dir); err != nil {
		return time.Time{}, err
	}
	if err := os.WriteFile(path, nil, privateFile); err != nil {
		return time.Time{}, err
	}
	touch(path)
	return modified(path)
}

// LastWrites returns every key with the time that its file was last modified.
// Its errors are those of [Files.Keys].
func (s *Files) LastWrites(ctx context.Context) (map[string]time.Time, error) {
	times := map[string]time.Time{}
	err := s.each(ctx, func(path string) error {
		key, err := keyOf(path)
		if err == nil {
			times[key], err = modified(path)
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
		if err := removeLeftovers(path, cutoff); err != nil {
			return err
		}
		if idle, err := modifiedBefore(path, cutoff); !idle || !since.Before(cutoff) {
			return err
		}
		switch key, err := keyOf(path); {
		case errors.Is(err, contextmgr.ErrDamaged):
			return removeLog(path)
		case errors.Is(err, contextmgr.ErrNewerFormat), err == nil && inUse(key):
			return nil
		case err != nil:
			return err
		default:
			if err = removeLog(path); err == nil {
				keys = append(keys, key)
			}
			return err
		}
	})
	return keys, err
}

// removeLeftovers removes an unfinished copy of a log, and what was set aside
// before cutoff.
func removeLeftovers(path string, cutoff time.Time) error {
	if err := os.RemoveAll(path + tempSuffix); err != nil {
		return err
	}
	if old, err := modifiedBefore(path+asideSuffix, cutoff); !old {
		return err
	}
	return os.RemoveAll(path + asideSuffix)
}

func modified(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// modifiedBefore is false of a file that is not there.
func modifiedBefore(path string, cutoff time.Time) (bool, error) {
	at, err := modified(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && at.Before(cutoff), err
}
