package engine

import (
	"context"
	"errors"
	"time"
)

// Package contextmgr documents all that is declared here.

var (
	ErrConflict    = errors.New("contextmgr: the conversation was changed by another writer")
	ErrDamaged     = errors.New("the stored conversation is damaged")
	ErrNewerFormat = errors.New("a newer release stored the conversation")
	ErrUnavailable = errors.New("the store is unavailable")
)

type Store interface {
	Load(ctx context.Context, key string, from int64) ([]Batch, error)
	Append(ctx context.Context, key string, batch Batch) error
	Keys(ctx context.Context) ([]string, error)
	Delete(ctx context.Context, key string) error
}

type AsideStore interface {
	Store
	SetAside(ctx context.Context, key string, damaged func([]Batch) bool) error
}

type ExpiringStore interface {
	Store
	LastWrites(ctx context.Context) (map[string]time.Time, error)
	Expire(ctx context.Context, cutoff time.Time, inUse func(key string) bool) ([]string, error)
}

// Batch is an alias, here and in package contextmgr, so that one Store serves both.
type Batch = struct {
	Seq      int64
	Origin   int64
	Data     []byte
	Snapshot bool
	Erases   bool
}
