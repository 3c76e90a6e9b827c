// Package memstore is a [contextmgr.Store] in memory, for tests.
package memstore

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// Store is ready to use as it is.
type Store struct {
	mu      sync.Mutex
	logs    map[string][]contextmgr.Batch
	written map[string]time.Time
	aside   map[string][]asideLog
}

type asideLog struct {
	batches []contextmgr.Batch
	at      time.Time
}

// Load implements [contextmgr.Store].
func (s *Store) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.logs[key]
	if len(log) > 0 && from > log[0].Seq {
		log = log[min(from-log[0].Seq, int64(len(log))):]
	}
	log = slices.Clone(log)
	for i := range log {
		log[i].Data = slices.Clone(log[i].Data)
	}
	return log, ctx.Err()
}

// Append implements [contextmgr.Store].
func (s *Store) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.logs[key]
	last := contextmgr.Batch{Origin: batch.Origin}
	if len(log) > 0 {
		last = log[len(log)-1]
	}
	if batch.Seq != last.Seq+1 || batch.Origin != last.Origin {
		return contextmgr.ErrConflict
	}
	if batch.Snapshot {
		log = nil
	}
	if s.logs == nil {
		s.logs, s.written, s.aside = map[string][]contextmgr.Batch{}, map[string]time.Time{}, map[string][]asideLog{}
	}
	if batch.Erases {
		delete(s.aside, key)
	}
	batch.Data, batch.Erases = slices.Clone(batch.Data), false
	s.logs[key], s.written[key] = append(log, batch), time.Now()
	return nil
}

// Keys implements [contextmgr.Store].
func (s *Store) Keys(context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.logs)), nil
}

// Delete implements [contextmgr.Store].
func (s *Store) Delete(_ context.Context, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(key)
	return nil
}

func (s *Store) remove(key string) {
	delete(s.logs, key)
	delete(s.written, key)
	delete(s.aside, key)
}

// SetAside implements [contextmgr.AsideStore].
func (s *Store) SetAside(_ context.Context, key string, damaged func([]contextmgr.Batch) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if log := s.logs[key]; len(log) > 0 && damaged(log) {
		aside := append(s.aside[key], asideLog{log, time.Now()})
		s.remove(key)
		s.aside[key] = aside
	}
	return nil
}

// LastWrites implements [contextmgr.ExpiringStore].
func (s *Store) LastWrites(context.Context) (map[string]time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.written), nil
}

// Expire implements [contextmgr.ExpiringStore].
func (s *Store) Expire(_ context.Context, cutoff time.Time, inUse func(string) bool) (keys []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, written := range s.written {
		if written.Before(cutoff) && !inUse(key) {
			s.remove(key)
			keys = append(keys, key)
		}
	}
	for key, logs := range s.aside {
		s.aside[key] = slices.DeleteFunc(logs, func(log asideLog) bool { return log.at.Before(cutoff) })
	}
	return keys, nil
}

// Dump returns all the data that it holds, set aside or not.
func (s *Store) Dump() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	batches := slices.Concat(slices.Collect(maps.Values(s.logs))...)
	for _, log := range slices.Concat(slices.Collect(maps.Values(s.aside))...) {
		batches = append(batches, log.batches...)
	}
	var all []byte
	for _, batch := range batches {
		all = append(all, batch.Data...)
	}
	return string(all)
}
