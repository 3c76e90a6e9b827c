package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// SQLite and PostgreSQL both take these statements as they are. Parameters
// first appear in the order of their numbers, as some SQLite drivers need.
const (
	createLogs = `CREATE TABLE IF NOT EXISTS winnow_v1_logs (
		id TEXT PRIMARY KEY, name TEXT NOT NULL, origin BIGINT NOT NULL,
		first_seq BIGINT NOT NULL, last_seq BIGINT NOT NULL)`
	createBatches = `CREATE TABLE IF NOT EXISTS winnow_v1_batches (
		id TEXT NOT NULL, seq BIGINT NOT NULL, snapshot BOOLEAN NOT NULL,
		checksum BIGINT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (id, seq))`
	countLogs = `SELECT COUNT(*) FROM winnow_v1_logs, winnow_v1_batches WHERE 1 = 0`

	// One statement, so that it sees the log and its batches at one instant.
	selectBatches = `SELECT COALESCE(l.origin, 0), COALESCE(l.first_seq, 1), COALESCE(l.last_seq, 0),
			b.seq, COALESCE(b.snapshot, FALSE), COALESCE(b.checksum, 0), b.data
		FROM (SELECT 1) AS one
		LEFT JOIN winnow_v1_logs l ON l.id = $1
		LEFT JOIN winnow_v1_batches b ON b.id = $1 AND b.seq >= $2
		ORDER BY b.seq`
	selectNames = `SELECT id, name, 0 FROM winnow_v1_logs`

	// Every write starts with the log's row, which queues its writers.
	insertLog = `INSERT INTO winnow_v1_logs (id, name, origin, first_seq, last_seq)
		VALUES ($1, $2, $3, 1, 1) ON CONFLICT DO NOTHING`
	advanceLog = `UPDATE winnow_v1_logs SET last_seq = last_seq + 1
		WHERE id = $1 AND origin = $2 AND last_seq = $3`
	restartLog = `UPDATE winnow_v1_logs SET last_seq = last_seq + 1, first_seq = last_seq + 1
		WHERE id = $1 AND origin = $2 AND last_seq = $3`
	deleteLog = `DELETE FROM winnow_v1_logs WHERE id = $1`

	insertBatch   = `INSERT INTO winnow_v1_batches (id, seq, snapshot, checksum, data) VALUES ($1, $2, $3, $4, $5)`
	deleteBatches = `DELETE FROM winnow_v1_batches WHERE id = $1`

	// If there was no row to lock, another writer may just have made the log.
	deleteOrphans = `DELETE FROM winnow_v1_batches
		WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM winnow_v1_logs WHERE id = $1)`
)

// SQL is a [contextmgr.Store] in a SQLite or PostgreSQL database, which any
// number of replicas may share.
type SQL struct {
	db *sql.DB

	// unmigrated is why the tables for upkeep cannot be used, if they cannot.
	unmigrated error
}

var (
	_ contextmgr.AsideStore    = (*SQL)(nil)
	_ contextmgr.ExpiringStore = (*SQL)(nil)
)

// OpenSQL opens the store in db, creating those of its tables that are missing.
// Their names start with winnow_v1_. The caller still owns db.
//
// A role that has only winnow_v1_logs and winnow_v1_batches, and may not create
// more, gets a store that can neither set aside nor expire, and whose Delete
// does not reach what was set aside.
//
// It is tested with modernc.org/sqlite and pgx, and waits up to 30 seconds for a busy
// database. For SQLite in memory, call db.SetMaxOpenConns(1), since each connection
// has a database of its own.
func OpenSQL(ctx context.Context, db *sql.DB) (*SQL, error) {
	if db == nil {
		return nil, errors.New("store: the database is nil")
	}
	s := &SQL{db: db}
	if _, err := s.ensureTables(ctx, countLogs, createLogs, createBatches); err != nil {
		return nil, fmt.Errorf("store: creating the tables: %w", err)
	}
	if err := s.migrate(ctx); err != nil {
		// A refusal differs from an outage in that the database still answers.
		if contended(err) || s.tryQuery(ctx, countLogs) != nil {
			return nil, fmt.Errorf("store: creating the tables: %w", err)
		}
		s.unmigrated = fmt.Errorf("store: %w without winnow_v1_writes and winnow_v1_damaged: %w", errors.ErrUnsupported, err)
	}
	return s, nil
}

func (s *SQL) ensureTables(ctx context.Context, query string, statements ...string) (created bool, err error) {
	err = retry(ctx, lostRaceToCreate, func() error {
		// Looking first lets in a role that may not create tables.
		if s.tryQuery(ctx, query) == nil {
			return nil
		}
		created = true
		for _, statement := range statements {
			if _, err := s.db.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return s.tryQuery(ctx, query)
	})
	return created, err
}

func (s *SQL) tryQuery(ctx context.Context, query string) error {
	return retry(ctx, contended, func() error { return s.db.QueryRowContext(ctx, query).Scan(new(int)) })
}

// Load returns the key's batches from a Seq on. A missing or altered row among
// them is [contextmgr.ErrDamaged].
func (s *SQL) Load(ctx context.Context, key string, from int64) ([]contextmgr.Batch, error) {
	var batches []contextmgr.Batch
	err := retry(ctx, contended, func() (err error) {
		batches, err = loadRows(ctx, s.db, keyID(key), from)
		return err
	})
	return batches, describe("loading", key, err)
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func loadRows(ctx context.Context, db querier, id string, from int64) ([]contextmgr.Batch, error) {
	rows, err := db.QueryContext(ctx, selectBatches, id, from)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var batches []contextmgr.Batch
	var first, last int64
	next := func() int64 { return max(first, from) + int64(len(batches)) }
	for rows.Next() {
		var batch contextmgr.Batch
		var seq sql.NullInt64
		var sum int64
		if err := rows.Scan(&batch.Origin, &first, &last, &seq, &batch.Snapshot, &sum, &batch.Data); err != nil {
			// SQLite lets any column hold a value of the wrong type.
			return nil, cmp.Or(ctx.Err(), rows.Err(), fmt.Errorf("%w: %w", contextmgr.ErrDamaged, err))
		}
		if !seq.Valid {
			continue
		}
		if batch.Seq = seq.Int64; batch.Seq != next() || batch.Seq > last || sum != int64(checksum(batch.Data)) {
			return nil, fmt.Errorf("%w: batch %d is altered, missing or out of place", contextmgr.ErrDamaged, next())
		}
		batches = append(batches, batch)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	if next() <= last {
		return nil, fmt.Errorf("%w: batch %d is missing", contextmgr.ErrDamaged, next())
	}
	return batches, nil
}

// Append adds a batch in one transaction.
func (s *SQL) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if err := validate(batch); err != nil {
		return fmt.Errorf("store: %w", err)
	}
	id := keyID(key)
	return describe("writing", key, s.transact(ctx, func(tx *sql.Tx) error {
		if err := claim(ctx, tx, key, batch); err != nil {
			return err
		}
		if batch.Snapshot {
			if _, err := tx.ExecContext(ctx, deleteBatches, id); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, insertBatch, id, batch.Seq, batch.Snapshot, int64(checksum(batch.Data)), string(batch.Data))
		if err != nil || s.unmigrated != nil {
			return err
		}
		if batch.Erases {
			if err := execEach(ctx, tx, id, deleteDamaged); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, noteWrite, id, batch.Origin, batch.Seq, time.Now().UnixNano())
		return err
	}))
}

// claim takes the batch's place in the log. A conflict shows as no row changed,
// which every driver reports alike.
func claim(ctx context.Context, tx *sql.Tx, key string, batch contextmgr.Batch) error {
	var result sql.Result
	var err error
	switch id := keyID(key); {
	case batch.Seq == 1:
		result, err = tx.ExecContext(ctx, insertLog, id, url.PathEscape(key), batch.Origin)
	case batch.Snapshot:
		result, err = tx.ExecContext(ctx, restartLog, id, batch.Origin, batch.Seq-1)
	default:
		result, err = tx.ExecContext(ctx, advanceLog, id, batch.Origin, batch.Seq-1)
	}
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err == nil && changed == 0 {
		return contextmgr.ErrConflict
	}
	return err
}

// Keys returns every key, sorted. If some names are damaged, it returns the
// others and an error.
func (s *SQL) Keys(ctx context.Context) ([]string, error) {
	times, err := s.listKeys(ctx, selectNames)
	return slices.Sorted(maps.Keys(times)), err
}

func (s *SQL) listKeys(ctx context.Context, query string) (map[string]time.Time, error) {
	logs, err := s.list(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("store: listing keys: %w", err)
	}
	times := map[string]time.Time{}
	var faults []error
	for _, log := range logs {
		switch key, intact := log.key(); {
		case !intact:
			faults = append(faults, fmt.Errorf("store: %w: its name is %.80q", contextmgr.ErrDamaged, log.name))
		case log.written == 0:
			times[key] = time.Time{}
		default:
			times[key] = time.Unix(0, log.written)
		}
	}
	return times, errors.Join(faults...)
}

// listedLog is a row of a list of logs.
type listedLog struct {
	id, name string
	written  int64 // in Unix nanoseconds; zero if unknown
}

func (l listedLog) key() (key string, intact bool) {
	key, err := url.PathUnescape(l.name)
	return key, err == nil && keyID(key) == l.id
}

func (s *SQL) list(ctx context.Context, query string, args ...any) (logs []listedLog, err error) {
	err = retry(ctx, contended, func() error {
		logs = nil
		rows, err := s.db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var log listedLog
			if err := rows.Scan(&log.id, &log.name, &log.written); err != nil {
				return err
			}
			logs = append(logs, log)
		}
		return rows.Err()
	})
	return logs, err
}

// Delete removes the key's rows, those set aside too. When their bytes leave the
// disk is up to the database: see secure_delete in SQLite and VACUUM in
// PostgreSQL.
func (s *SQL) Delete(ctx context.Context, key string) error {
	return describe("deleting", key, s.transact(ctx, func(tx *sql.Tx) error {
		id := keyID(key)
		if err := execEach(ctx, tx, id, deleteLog, deleteOrphans); err != nil || s.unmigrated != nil {
			return err
		}
		return execEach(ctx, tx, id, deleteWrite, deleteDamaged)
	}))
}

func execEach(ctx context.Context, tx *sql.Tx, id string, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *SQL) transact(ctx context.Context, fn func(*sql.Tx) error) error {
	return retry(ctx, contended, func() error {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // It has nothing to add to fn's error, and does nothing after Commit.
		if err := fn(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

func describe(doing, key string, err error) error {
	if err == nil || errors.Is(err, contextmgr.ErrConflict) {
		return err
	}
	return fmt.Errorf("store: %s %.80q: %w", doing, key, err)
}
