// Package memstore is a [contextmgr.Store] in memory, for tests.
package memstore

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/winnow/winnow/contextmgr"
)

// Store is ready to use as it is.
type Store struct {
	mu   sync.Mutex
	logs map[string][]contextmgr.Batch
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
		s.logs = map[string][]contextmgr.Batch{}
	}
	batch.Data = slices.Clone(batch.Data)
	s.logs[key] = append(log, batch)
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
	delete(s.logs, key)
	return nil
}
