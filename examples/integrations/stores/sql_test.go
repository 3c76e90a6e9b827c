package main

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/store/storetest"
)

func batch(seq int64, size int) contextmgr.Batch {
	return contextmgr.Batch{Seq: seq, Data: fmt.Appendf(nil, `"secret %*d"`, size, seq)}
}

func TestConformance(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		require.NoError(t, storetest.TestStore(t.Context(), func() (contextmgr.Store, error) {
			return store.OpenSQL(t.Context(), connect())
		}))
	})
}

func TestOneConnectionIsEnough(t *testing.T) {
	db := sqlite(t, "")()
	db.SetMaxOpenConns(1)
	require.NoError(t, storetest.TestStore(t.Context(), func() (contextmgr.Store, error) {
		return store.OpenSQL(t.Context(), db)
	}))
}

func TestReplicasCanStartTogether(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		var replicas sync.WaitGroup
		for i := range 8 {
			db := connect()
			replicas.Go(func() {
				s, err := store.OpenSQL(t.Context(), db)
				if assert.NoError(t, err) {
					assert.NoError(t, s.Append(t.Context(), fmt.Sprint(i), batch(1, 0)))
				}
			})
		}
		replicas.Wait()
	})
}

func TestDamagedRowsAreReportedAndCanBeDeleted(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		db := connect()
		s := openStore(t, db)
		for _, damage := range []string{
			`DELETE FROM winnow_v1_batches WHERE seq = 1`,
			`DELETE FROM winnow_v1_batches WHERE seq = 2`,
			`DELETE FROM winnow_v1_batches WHERE seq = 3`,
			`DELETE FROM winnow_v1_batches`,
			`DELETE FROM winnow_v1_logs`,
			`UPDATE winnow_v1_batches SET data = '{}' WHERE seq = 2`,
		} {
			for seq := range int64(3) {
				require.NoError(t, s.Append(t.Context(), "key", batch(seq+1, 0)))
			}
			_, err := db.ExecContext(t.Context(), damage)
			require.NoError(t, err)
			_, err = s.Load(t.Context(), "key", 1)
			require.ErrorIs(t, err, contextmgr.ErrDamaged, damage)

			require.NoError(t, s.Delete(t.Context(), "key"))
			var rows int
			const count = `SELECT (SELECT COUNT(*) FROM winnow_v1_logs) + (SELECT COUNT(*) FROM winnow_v1_batches)`
			require.NoError(t, db.QueryRowContext(t.Context(), count).Scan(&rows))
			require.Zero(t, rows)
		}
	})
}

func TestAFullDatabaseGivesAnErrorAndKeepsTheLog(t *testing.T) {
	s := openStore(t, sqlite(t, "?_pragma=max_page_count(20)")())
	require.NoError(t, s.Append(t.Context(), "key", batch(1, 0)))
	big := batch(2, 200_000)
	for _, big.Snapshot = range []bool{false, true} {
		require.ErrorContains(t, s.Append(t.Context(), "key", big), "full")
	}
	require.NoError(t, s.Append(t.Context(), "key", batch(2, 0)))
	log, err := s.Load(t.Context(), "key", 1)
	require.NoError(t, err)
	assert.Equal(t, []contextmgr.Batch{batch(1, 0), batch(2, 0)}, log)
}

func TestSecureDeleteClearsTheSQLiteFile(t *testing.T) {
	db := sqlite(t, "?_pragma=secure_delete(on)")()
	s := openStore(t, db)
	var path string
	require.NoError(t, db.QueryRowContext(t.Context(), `SELECT file FROM pragma_database_list`).Scan(&path))
	holdsSecret := func() bool {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return bytes.Contains(content, []byte("secret"))
	}
	require.NoError(t, s.Append(t.Context(), "key", batch(1, 10_000)))
	require.True(t, holdsSecret())
	require.NoError(t, s.Delete(t.Context(), "key"))
	require.False(t, holdsSecret())
}
