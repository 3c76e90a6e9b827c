package main

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/erasetest"
)

// allText returns every column that is not a number or a hash.
func allText(t *testing.T, db *sql.DB) (all string) {
	rows, err := db.QueryContext(t.Context(), `SELECT data FROM winnow_v1_batches
		UNION ALL SELECT data FROM winnow_v1_damaged UNION ALL SELECT name FROM winnow_v1_logs`)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		require.NoError(t, rows.Scan(&text))
		all += text
	}
	require.NoError(t, rows.Err())
	return all
}

func TestPromiseErasable(t *testing.T) {
	for name, database := range map[string]func(*testing.T) connector{
		"SQLite":     func(t *testing.T) connector { return sqlite(t, "") },
		"PostgreSQL": func(t *testing.T) connector { return postgres(t, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			database(t) // It skips if there is none.
			erasetest.Run(t, 3, func(t *testing.T) erasetest.Storage {
				connect := database(t)
				db := connect()
				return erasetest.Storage{
					Open: func() contextmgr.Store { return openStore(t, connect()) },
					Dump: func() string { return allText(t, db) },
				}
			})
		})
	}
}

func TestErasureRemovesWhatWasSetAside(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		db, ctx := connect(), t.Context()
		s := openStore(t, db)
		require.NoError(t, s.Append(ctx, "a", contextmgr.Batch{Seq: 1, Data: []byte(`"old"`)}))
		require.NoError(t, s.SetAside(ctx, "a", func([]contextmgr.Batch) bool { return true }))
		require.NoError(t, s.Append(ctx, "a", contextmgr.Batch{Seq: 1, Data: []byte(`"new"`), Snapshot: true}))
		require.Contains(t, allText(t, db), "old")
		require.NoError(t, s.Append(ctx, "a", contextmgr.Batch{Seq: 2, Data: []byte(`"new"`), Snapshot: true, Erases: true}))
		assert.NotContains(t, allText(t, db), "old")
	})
}
