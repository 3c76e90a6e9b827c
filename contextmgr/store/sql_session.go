package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// session runs statements until one fails, and keeps that error.
//
// SQLite and PostgreSQL both take each statement as it is. Parameters first
// appear in the order of their numbers, as some SQLite drivers need.
type session struct {
	ctx context.Context
	on  interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
	err error
}

// exec reports whether the statement changed any row.
func (x *session) exec(statement string, args ...any) bool {
	var result sql.Result
	var changed int64
	if x.err == nil {
		result, x.err = x.on.ExecContext(x.ctx, statement, args...)
	}
	if x.err == nil {
		changed, x.err = result.RowsAffected()
	}
	return changed > 0
}

func (x *session) deleteFrom(id string, tables ...string) {
	for _, table := range tables {
		x.exec(`DELETE FROM winnow_v1_`+table+` WHERE id = $1`, id)
	}
}

func (x *session) query(query string, args []any, scan func(*sql.Rows) error) {
	var rows *sql.Rows
	if x.err == nil {
		rows, x.err = x.on.QueryContext(x.ctx, query, args...)
	}
	if x.err != nil {
		return
	}
	defer rows.Close()
	for x.err == nil && rows.Next() {
		x.err = scan(rows)
	}
	// A row that an outage cut short is not damaged.
	x.err = cmp.Or(x.ctx.Err(), rows.Err(), x.err)
}

// run calls fn again, for up to 30 seconds, while the database turns its work away because
// of other work, or answers with one of the other SQL states given.
func (s *SQL) run(ctx context.Context, fn func(*session), states ...string) error {
	const patience, longestPause = 30 * time.Second, 50 * time.Millisecond
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		x := session{ctx: ctx, on: s.db}
		if fn(&x); x.err == nil || !contended(x.err, states...) || time.Now().After(deadline) {
			return x.err
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), x.err)
		}
	}
}

// transact is run with fn in a transaction.
func (s *SQL) transact(ctx context.Context, fn func(*session)) error {
	return s.run(ctx, func(x *session) {
		var tx *sql.Tx
		if tx, x.err = s.db.BeginTx(ctx, nil); x.err != nil {
			return
		}
		defer tx.Rollback() //nolint:errcheck // It has nothing to add to fn's error, and does nothing after Commit.
		x.on = tx
		if fn(x); x.err == nil {
			x.err = tx.Commit()
		}
	})
}

// contended goes by SQLite's own words too, since its drivers share no error type.
func contended(err error, states ...string) bool {
	const serializationFailure, deadlock = "40001", "40P01"
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && slices.Contains(append(states, serializationFailure, deadlock), coded.SQLState()) ||
		strings.Contains(err.Error(), "database is locked") || strings.Contains(err.Error(), "table is locked")
}
