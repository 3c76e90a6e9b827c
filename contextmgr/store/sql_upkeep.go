package store

import (
	"context"
	"database/sql"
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
	countUpkeep = `SELECT COUNT(*) FROM winnow_v1_writes, winnow_v1_damaged WHERE 1 = 0`

	orReplaceWrite = ` ON CONFLICT (id) DO UPDATE SET origin = excluded.origin, seq = excluded.seq,
		written_at = excluded.written_at, idle_since = excluded.idle_since`
	insertWrite = `INSERT INTO winnow_v1_writes (id, origin, seq, written_at, idle_since) `
	sameWrite   = `w.id = l.id AND w.origin = l.origin AND w.seq = l.last_seq`
	noteWrite   = insertWrite + `VALUES ($1, $2, $3, $4, $4)` + orReplaceWrite
	noteUntimed = insertWrite + `SELECT id, origin, last_seq, 0, CAST($1 AS BIGINT) FROM winnow_v1_logs l
		WHERE NOT EXISTS (SELECT 1 FROM winnow_v1_writes w WHERE ` + sameWrite + `) ORDER BY id` + orReplaceWrite +
		` WHERE winnow_v1_writes.idle_since < excluded.idle_since`
	deleteWrite = `DELETE FROM winnow_v1_writes WHERE id = $1`

	selectWrites = `SELECT l.id, l.name, COALESCE(w.written_at, 0)
		FROM winnow_v1_logs l LEFT JOIN winnow_v1_writes w ON ` + sameWrite
	selectIdle = selectWrites + ` WHERE w.idle_since < $1`
	deleteIdle = `DELETE FROM winnow_v1_logs AS l WHERE id = $1
		AND EXISTS (SELECT 1 FROM winnow_v1_writes w WHERE ` + sameWrite + ` AND w.idle_since < $2)`

	// What damage, or the Delete of a replica that knows no upkeep, left behind.
	idleStrays = `winnow_v1_writes AS w WHERE idle_since < $1
		AND NOT EXISTS (SELECT 1 FROM winnow_v1_logs l WHERE l.id = w.id)`
	expireStrayBatches = `DELETE FROM winnow_v1_batches WHERE id IN (SELECT id FROM ` + idleStrays + `)`
	expireStrayWrites  = `DELETE FROM ` + idleStrays
	expireDamaged      = `DELETE FROM winnow_v1_damaged WHERE set_aside_at < $1`

	// If damage took the log's row, an empty one stands in as the lock.
	lockLog = `INSERT INTO winnow_v1_logs (id, name, origin, first_seq, last_seq) VALUES ($1, '', 0, 1, 0)
		ON CONFLICT (id) DO UPDATE SET last_seq = winnow_v1_logs.last_seq`
	copyDamaged = `INSERT INTO winnow_v1_damaged (id, set_aside_at, seq, snapshot, checksum, data)
		SELECT id, CAST($1 AS BIGINT), seq, snapshot, checksum, data FROM winnow_v1_batches WHERE id = $2`
	deleteDamaged = `DELETE FROM winnow_v1_damaged WHERE id = $1`
)

// migrate adds the tables for upkeep. The logs already there are idle from now.
func (s *SQL) migrate(ctx context.Context) error {
	created, err := s.ensureTables(ctx, countUpkeep, createWrites, createDamaged)
	if err != nil || !created {
		return err
	}
	return s.exec(ctx, noteUntimed, time.Now().UnixNano())
}

// SetAside moves a damaged log's batches, unchanged, to winnow_v1_damaged.
func (s *SQL) SetAside(ctx context.Context, key string, damaged func([]contextmgr.Batch) bool) error {
	if s.unmigrated != nil {
		return s.unmigrated
	}
	id := keyID(key)
	return describe("setting aside", key, s.transact(ctx, func(tx *sql.Tx) error {
		if err := execEach(ctx, tx, id, lockLog); err != nil {
			return err
		}
		batches, err := loadRows(ctx, tx, id, 1)
		// With no batches, the row that lockLog made has to go again.
		if move, err := mustMove(batches, err, damaged); err != nil || !move && len(batches) > 0 {
			return err
		}
		if _, err := tx.ExecContext(ctx, copyDamaged, time.Now().UnixNano(), id); err != nil {
			return err
		}
		return execEach(ctx, tx, id, deleteBatches, deleteWrite, deleteLog)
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
func (s *SQL) Expire(ctx context.Context, cutoff time.Time, inUse func(key string) bool) ([]string, error) {
	if s.unmigrated != nil {
		return nil, s.unmigrated
	}
	keys, err := s.expire(ctx, int64(cutoff.Sub(time.Unix(0, 0))), inUse) // Unlike UnixNano, Sub cannot overflow.
	if err != nil {
		return keys, fmt.Errorf("store: expiring: %w", err)
	}
	return keys, nil
}

func (s *SQL) expire(ctx context.Context, cutoff int64, inUse func(key string) bool) (keys []string, err error) {
	if err := s.exec(ctx, noteUntimed, time.Now().UnixNano()); err != nil {
		return nil, err
	}
	logs, err := s.list(ctx, selectIdle, cutoff)
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		key, intact := log.key()
		if intact && inUse(key) {
			continue
		}
		removed, err := s.removeIfIdle(ctx, log.id, cutoff)
		if err != nil {
			return keys, err
		}
		if removed && intact {
			keys = append(keys, key)
		}
	}
	for _, statement := range []string{expireDamaged, expireStrayBatches, expireStrayWrites} {
		if err := s.exec(ctx, statement, cutoff); err != nil {
			return keys, err
		}
	}
	return keys, nil
}

func (s *SQL) removeIfIdle(ctx context.Context, id string, cutoff int64) (bool, error) {
	var removed int64
	err := s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, deleteIdle, id, cutoff)
		if err != nil {
			return err
		}
		if removed, err = result.RowsAffected(); err != nil || removed == 0 {
			return err
		}
		return execEach(ctx, tx, id, deleteBatches, deleteWrite, deleteDamaged)
	})
	return removed > 0, err
}

func (s *SQL) exec(ctx context.Context, statement string, args ...any) error {
	return retry(ctx, contended, func() error {
		_, err := s.db.ExecContext(ctx, statement, args...)
		return err
	})
}
