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

const (
	createLogs = `CREATE TABLE IF NOT EXISTS winnow_v1_logs (
		id TEXT PRIMARY KEY, name TEXT NOT NULL, origin BIGINT NOT NULL,
		first_seq BIGINT NOT NULL, last_seq BIGINT NOT NULL)`
	createBatches = `CREATE TABLE IF NOT EXISTS winnow_v1_batches (
		id TEXT NOT NULL, seq BIGINT NOT NULL, snapshot BOOLEAN NOT NULL,
		checksum BIGINT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (id, seq))`
	selectNames = `SELECT id, name, 0 FROM winnow_v1_logs`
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
	s, logs := &SQL{db: db}, "winnow_v1_logs, winnow_v1_batches"
	if err := s.ensure(ctx, logs, createLogs, createBatches); err != nil {
		return nil, describe("creating the tables", err)
	}
	// The logs that are already there are idle from now.
	if err := s.ensure(ctx, "winnow_v1_writes, winnow_v1_damaged", createWrites, createDamaged, noteUntimed()); err != nil {
		// A refusal differs from an outage in that the database still answers.
		if contended(err) || s.ensure(ctx, logs) != nil {
			return nil, describe("creating the tables", err)
		}
		s.unmigrated = fmt.Errorf("store: %w without winnow_v1_writes and winnow_v1_damaged: %w", errors.ErrUnsupported, err)
	}
	return s, nil
}

// ensure runs the statements unless the tables are there. Looking first lets in a
// role that may not create tables.
func (s *SQL) ensure(ctx context.Context, tables string, statements ...string) error {
	look := func(x *session) { x.query(`SELECT 1 FROM `+tables+` WHERE 1 = 0`, nil, nil) }
	if s.run(ctx, look) == nil {
		return nil
	}
	// PostgreSQL's IF NOT EXISTS can fail so when two replicas start together.
	const uniqueViolation, duplicateTable, duplicateObject = "23505", "42P07", "42710"
	return s.run(ctx, func(x *session) {
		for _, statement := range statements {
			x.exec(statement)
		}
		look(x)
	}, uniqueViolation, duplicateTable, duplicateObject)
}

// Load returns the key's batches from a Seq on. A missing or altered row among
// them is [contextmgr.ErrDamaged].
func (s *SQL) Load(ctx context.Context, key string, from int64) (batches []contextmgr.Batch, err error) {
	err = s.run(ctx, func(x *session) { batches = x.load(keyID(key), from) })
	return batches, describe(fmt.Sprintf("loading %.80q", key), err)
}

func (x *session) load(id string, from int64) (batches []contextmgr.Batch) {
	// One statement, so that it sees the log and its batches at one instant.
	const selectBatches = `SELECT COALESCE(l.origin, 0), COALESCE(l.first_seq, 1), COALESCE(l.last_seq, 0),
			b.seq, COALESCE(b.snapshot, FALSE), COALESCE(b.checksum, 0), b.data
		FROM (SELECT 1) AS one
		LEFT JOIN winnow_v1_logs l ON l.id = $1
		LEFT JOIN winnow_v1_batches b ON b.id = $1 AND b.seq >= $2
		ORDER BY b.seq`
	var first, last int64
	next := func() int64 { return max(first, from) + int64(len(batches)) }
	x.query(selectBatches, []any{id, from}, func(row *sql.Rows) error {
		var batch contextmgr.Batch
		var seq sql.NullInt64
		var sum int64
		if err := row.Scan(&batch.Origin, &first, &last, &seq, &batch.Snapshot, &sum, &batch.Data); err != nil {
			return damage("%w", err) // SQLite lets any column hold a value of the wrong type.
		}
		if !seq.Valid {
			return nil
		}
		if batch.Seq = seq.Int64; batch.Seq != next() || batch.Seq > last || sum != int64(checksum(batch.Data)) {
			return damage("batch %d is altered, missing or out of place", next())
		}
		batches = append(batches, batch)
		return nil
	})
	if x.err == nil && next() <= last {
		x.err = damage("batch %d is missing", next())
	}
	if x.err != nil {
		return nil
	}
	return batches
}

// Append adds a batch in one transaction.
func (s *SQL) Append(ctx context.Context, key string, batch contextmgr.Batch) error {
	if err := validate(batch); err != nil {
		return err
	}
	id := keyID(key)
	return describe(fmt.Sprintf("writing %.80q", key), s.transact(ctx, func(x *session) {
		// Every write starts with the log's row, which queues its writers. A conflict
		// shows as no row changed, which every driver reports alike.
		var claimed bool
		if batch.Seq == 1 {
			claimed = x.exec(`INSERT INTO winnow_v1_logs (id, name, origin, first_seq, last_seq)
				VALUES ($1, $2, $3, 1, 1) ON CONFLICT DO NOTHING`, id, url.PathEscape(key), batch.Origin)
		} else {
			claimed = x.exec(`UPDATE winnow_v1_logs SET last_seq = last_seq + 1
				WHERE id = $1 AND origin = $2 AND last_seq = $3`, id, batch.Origin, batch.Seq-1)
		}
		if !claimed {
			x.err = cmp.Or(x.err, contextmgr.ErrConflict)
		}
		if batch.Snapshot {
			x.exec(`UPDATE winnow_v1_logs SET first_seq = last_seq WHERE id = $1`, id)
			x.deleteFrom(id, "batches")
		}
		x.exec(`INSERT INTO winnow_v1_batches (id, seq, snapshot, checksum, data) VALUES ($1, $2, $3, $4, $5)`,
			id, batch.Seq, batch.Snapshot, int64(checksum(batch.Data)), string(batch.Data))
		if s.unmigrated == nil {
			x.exec(insertWrite+`VALUES ($1, $2, $3, $4, $4)`+orReplaceWrite, id, batch.Origin, batch.Seq, time.Now().UnixNano())
			if batch.Erases {
				x.deleteFrom(id, "damaged")
			}
		}
	}))
}

// Keys returns every key, sorted. If some names are damaged, it returns the
// others and an error.
func (s *SQL) Keys(ctx context.Context) ([]string, error) {
	times, err := s.listKeys(ctx, selectNames)
	return slices.Sorted(maps.Keys(times)), err
}

func (s *SQL) listKeys(ctx context.Context, query string) (map[string]time.Time, error) {
	var logs []listedLog
	if err := s.run(ctx, func(x *session) { logs = x.list(query) }); err != nil {
		return nil, describe("listing keys", err)
	}
	times := map[string]time.Time{}
	var faults []error
	for _, log := range logs {
		if log.fault == nil {
			times[log.key] = log.written
		}
		faults = append(faults, log.fault)
	}
	return times, describe("listing keys", errors.Join(faults...))
}

type listedLog struct {
	id, key string
	written time.Time // zero if unknown
	fault   error     // why its key is unknown
}

// list reads rows of an id, a name and a time.
func (x *session) list(query string, args ...any) (logs []listedLog) {
	x.query(query, args, func(row *sql.Rows) error {
		var log listedLog
		var name string
		var written int64
		err := row.Scan(&log.id, &name, &written)
		if log.key, _ = url.PathUnescape(name); keyID(log.key) != log.id {
			log.fault = damage("its name is %.80q", name)
		}
		if written != 0 {
			log.written = time.Unix(0, written)
		}
		logs = append(logs, log)
		return err
	})
	return logs
}

// Delete removes the key's rows, those set aside too. When their bytes leave the
// disk is up to the database: see secure_delete in SQLite and VACUUM in
// PostgreSQL.
func (s *SQL) Delete(ctx context.Context, key string) error {
	id := keyID(key)
	return describe(fmt.Sprintf("deleting %.80q", key), s.transact(ctx, func(x *session) {
		x.deleteFrom(id, "logs")
		// If there was no row to lock, another writer may just have made the log.
		x.exec(`DELETE FROM winnow_v1_batches WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM winnow_v1_logs WHERE id = $1)`, id)
		if s.unmigrated == nil {
			x.deleteFrom(id, "writes", "damaged")
		}
	}))
}
