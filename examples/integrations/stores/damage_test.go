package main

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

func execute(t *testing.T, db *sql.DB, statement string, args ...any) {
	t.Helper()
	_, err := db.ExecContext(t.Context(), statement, args...)
	require.NoError(t, err)
}

func count(t *testing.T, db *sql.DB, query string) (n int) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func rowsHolding(t *testing.T, db *sql.DB, text string) int {
	t.Helper()
	return count(t, db, `SELECT COUNT(*) FROM (SELECT data FROM winnow_v1_batches UNION ALL
		SELECT data FROM winnow_v1_damaged) AS rows WHERE data LIKE '%`+text+`%'`)
}

const countAllRows = `SELECT (SELECT COUNT(*) FROM winnow_v1_logs) + (SELECT COUNT(*) FROM winnow_v1_batches) +
	(SELECT COUNT(*) FROM winnow_v1_writes) + (SELECT COUNT(*) FROM winnow_v1_damaged)`

func TestReplicasSetDamagedRowsAsideAndLoseNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		db := connect()
		pools := []*sql.DB{db, connect(), connect()}
		for _, damage := range []string{
			`DELETE FROM winnow_v1_logs`,
			`DELETE FROM winnow_v1_batches WHERE seq = 2`,
			`UPDATE winnow_v1_batches SET checksum = 0`,
			fmt.Sprintf(`UPDATE winnow_v1_batches SET data = '{}', checksum = %d WHERE seq = 2`, crc32.ChecksumIEEE([]byte("{}"))),
		} {
			first := replica(t, db)
			say(t, first, "old words")
			say(t, first, "more")
			execute(t, db, damage)
			require.ErrorIs(t, replica(t, db).Clear(t.Context(), "key"), contextmgr.ErrDamaged, damage)

			want := []string{"one", "two", "three"}
			var running sync.WaitGroup
			for i, text := range want {
				s := replica(t, pools[i])
				running.Go(func() {
					assert.NoError(t, s.SetAside(t.Context(), "key"))
					say(t, s, text)
				})
			}
			running.Wait()
			assert.ElementsMatch(t, want, texts(t, first), damage)
			assert.Equal(t, 1, rowsHolding(t, db, "old words"), damage)

			require.NoError(t, first.Delete(t.Context(), "key"))
			require.NoError(t, first.SetAside(t.Context(), "key"))
			require.Zero(t, count(t, db, countAllRows), damage)
		}
	})
}

func TestADamagedNameHidesNoOtherKey(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		db := connect()
		s := replica(t, db)
		require.NoError(t, openStore(t, db).Append(t.Context(), "other", batch(1, 0)))
		execute(t, db, `UPDATE winnow_v1_logs SET name = '%'`)
		say(t, s, "one")
		keys, err := s.Keys(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"key"}, keys)
	})
}

func TestClearedTextLeavesEveryRow(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		db := connect()
		s := replica(t, db)
		say(t, s, "old words")
		say(t, s, "old words again")
		require.Equal(t, 2, rowsHolding(t, db, "old words"))
		require.NoError(t, s.Clear(t.Context(), "key"))
		assert.Zero(t, rowsHolding(t, db, "old words"))
	})
}

func TestAClosedDatabaseIsAnOutage(t *testing.T) {
	db := sqlite(t, "")()
	s := replica(t, db)
	require.NoError(t, db.Close())
	require.ErrorIs(t, s.Clear(t.Context(), "key"), contextmgr.ErrUnavailable)
}
