package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// Upkeep has tables of its own, so that a replica which knows nothing of it can
// go on using the other two.
const (
	// A row's time holds only while its origin and seq are those of the log: such
	// a replica writes without noting it. Idle_since is then when that was noticed,
	// and written_at zero.
	createWrites = `CREATE TABLE IF NOT EXISTS winnow_v1_writes (
		id TEXT PRIMARY KEY, origin BIGINT NOT NULL, seq BIGINT NOT NULL,
		written_at BIGINT NOT NULL, idle_since BIGINT NOT NULL)`
	createDamaged = `CREATE TABLE IF NOT EXISTS winnow_v1_damaged (
		id TEXT NOT NULL, set_aside_at BIGINT NOT NULL, seq BIGINT NOT NULL,
		snapshot BOOLEAN NOT NULL, checksum BIGINT NOT NULL, data TEXT NOT NULL)`

	insertWrite    = `INSERT INTO winnow_v1_writes (id, origin, seq, written_at, idle_since) `
	orReplaceWrite = ` ON CONFLICT (id) DO UPDATE SET origin = excluded.origin, seq = excluded.seq,
		written_at = excluded.written_at, idle_since = excluded.idle_since`
	sameWrite    = `w.id = l.id AND w.origin = l.origin AND w.seq = l.last_seq`
	selectWrites = `SELECT l.id, l.name, COALESCE(w.written_at, 0) FROM winnow_v1_logs l LEFT JOIN winnow_v1_writes w ON ` + sameWrite
)

// noteUntimed returns the statement that makes each log of unknown age idle from now.
func noteUntimed() string {
	return fmt.Sprintf(insertWrite+`SELECT id, origin, last_seq, 0, %d FROM winnow_v1_logs l
		WHERE NOT EXISTS (SELECT 1 FROM winnow_v1_writes w WHERE `+sameWrite+`) ORDER BY id`+
		orReplaceWrite+` WHERE winnow_v1_writes.idle_since < excluded.idle_since`, time.Now().UnixNano())
}

// SetAside moves a damaged log's batches, unchanged, to winnow_v1_damaged.
func (s *SQL) SetAside(ctx context.Context, key string, damaged func([]contextmgr.Batch) bool) error {
	if s.unmigrated != nil {
		return s.unmigrated
	}
	id := keyID(key)
	return describe(fmt.Sprintf("setting aside %.80q", key), s.transact(ctx, func(x *session) {
		// If damage took the log's row, an empty one stands in as the lock, and has to go again.
		x.exec(`INSERT INTO winnow_v1_logs (id, name, origin, first_seq, last_seq) VALUES ($1, '', 0, 1, 0)
			ON CONFLICT (id) DO UPDATE SET last_seq = winnow_v1_logs.last_seq`, id)
		if batches := x.load(id, 1); len(batches) > 0 && !damaged(batches) {
			return
		}
		if errors.Is(x.err, contextmgr.ErrDamaged) {
			x.err = nil
		}
		x.exec(`INSERT INTO winnow_v1_damaged (id, set_aside_at, seq, snapshot, checksum, data)
			SELECT id, CAST($1 AS BIGINT), seq, snapshot, checksum, data FROM winnow_v1_batches WHERE id = $2`, time.Now().UnixNano(), id)
		x.deleteFrom(id, "batches", "writes", "logs")
	}))
}

// LastWrites returns every key with the time of its last write. That is zero if
// the writer was a release that kept no times.
func (s *SQL) LastWrites(ctx context.Context) (map[string]time.Time, error) {
	if s.unmigrated != nil {
		return s.listKeys(ctx, selectNames)
	}
	return s.listKeys(ctx, selectWrites)
}

// Expire implements [contextmgr.ExpiringStore], with one transaction for each log.
func (s *SQL) Expire(ctx context.Context, cutoff time.Time, inUse func(key string) bool) (keys []string, err error) {
	if s.unmigrated != nil {
		return nil, s.unmigrated
	}
	before := int64(cutoff.Sub(time.Unix(0, 0))) // Unlike UnixNano, Sub cannot overflow.
	var idle []listedLog
	if err := s.run(ctx, func(x *session) {
		x.exec(noteUntimed())
		idle = x.list(selectWrites+` WHERE w.idle_since < $1`, before)
	}); err != nil {
		return nil, describe("expiring", err)
	}
	for _, log := range idle {
		if log.fault == nil && inUse(log.key) {
			continue
		}
		removed := false
		if err := s.transact(ctx, func(x *session) {
			if removed = x.exec(`DELETE FROM winnow_v1_logs AS l WHERE id = $1
				AND EXISTS (SELECT 1 FROM winnow_v1_writes w WHERE `+sameWrite+` AND w.idle_since < $2)`, log.id, before); removed {
				x.deleteFrom(log.id, "batches", "writes", "damaged")
			}
		}); err != nil {
			return keys, describe("expiring", err)
		}
		if removed && log.fault == nil {
			keys = append(keys, log.key)
		}
	}
	return keys, describe("expiring", s.run(ctx, func(x *session) {
		// What damage, or the Delete of a replica that knows no upkeep, left behind.
		const strays = `winnow_v1_writes AS w WHERE idle_since < $1 AND NOT EXISTS (SELECT 1 FROM winnow_v1_logs l WHERE l.id = w.id)`
		x.exec(`DELETE FROM winnow_v1_damaged WHERE set_aside_at < $1`, before)
		x.exec(`DELETE FROM winnow_v1_batches WHERE id IN (SELECT id FROM `+strays+`)`, before)
		x.exec(`DELETE FROM `+strays, before)
	}))
}
