package main

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
)

// untimedReplica has the tables and the writes of the release before expiry.
type untimedReplica struct{ db *sql.DB }

func newUntimedReplica(t *testing.T, db *sql.DB) untimedReplica {
	execute(t, db, `CREATE TABLE winnow_v1_logs (id TEXT PRIMARY KEY, name TEXT NOT NULL, origin BIGINT NOT NULL,
		first_seq BIGINT NOT NULL, last_seq BIGINT NOT NULL)`)
	execute(t, db, `CREATE TABLE winnow_v1_batches (id TEXT NOT NULL, seq BIGINT NOT NULL, snapshot BOOLEAN NOT NULL,
		checksum BIGINT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (id, seq))`)
	return untimedReplica{db}
}

func (r untimedReplica) append(t *testing.T, key string, b contextmgr.Batch) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	if b.Seq == 1 {
		execute(t, r.db, `INSERT INTO winnow_v1_logs VALUES ($1, $2, 0, 1, 1)`, id, key)
	} else {
		execute(t, r.db, `UPDATE winnow_v1_logs SET last_seq = last_seq + 1 WHERE id = $1`, id)
	}
	execute(t, r.db, `INSERT INTO winnow_v1_batches VALUES ($1, $2, FALSE, $3, $4)`, id, b.Seq, int64(crc32.ChecksumIEEE(b.Data)), string(b.Data))
}

func expire(t *testing.T, s *store.SQL, cutoff time.Time) []string {
	t.Helper()
	keys, err := s.Expire(t.Context(), cutoff, func(string) bool { return false })
	require.NoError(t, err)
	return keys
}

func TestUntimedLogsAreIdleFromWhenTheyAreNoticed(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		old := newUntimedReplica(t, connect())
		old.append(t, "idle", batch(1, 0))
		old.append(t, "shared", batch(1, 0))
		beforeUpgrade := time.Now()
		s := openStore(t, connect())
		require.NoError(t, s.Append(t.Context(), "shared", batch(2, 0)))
		afterUpgrade := time.Now()
		old.append(t, "shared", batch(3, 0))
		old.append(t, "late", batch(1, 0))

		assert.Empty(t, expire(t, s, beforeUpgrade))
		times, err := s.LastWrites(t.Context())
		require.NoError(t, err)
		assert.Equal(t, map[string]time.Time{"idle": {}, "shared": {}, "late": {}}, times)
		assert.Equal(t, []string{"idle"}, expire(t, s, afterUpgrade))
		log, err := s.Load(t.Context(), "shared", 1)
		require.NoError(t, err)
		assert.Equal(t, []contextmgr.Batch{batch(1, 0), batch(2, 0), batch(3, 0)}, log)

		assert.ElementsMatch(t, []string{"shared", "late"}, expire(t, s, time.Now()))
		assert.Zero(t, count(t, old.db, countAllRows))
	})
}

func TestAWriteDuringExpirySavesTheLog(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		s, other := openStore(t, connect()), openStore(t, connect())
		require.NoError(t, s.Append(t.Context(), "key", batch(1, 0)))
		keys, err := s.Expire(t.Context(), time.Now(), func(key string) bool {
			require.NoError(t, other.Append(t.Context(), key, batch(2, 0)))
			return false
		})
		require.NoError(t, err)
		assert.Empty(t, keys)
		require.NoError(t, s.Append(t.Context(), "key", batch(3, 0)))
	})
}

func TestExpiryErasesDamagedRows(t *testing.T) {
	eachDatabase(t, func(t *testing.T, connect connector) {
		db, start := connect(), time.Now()
		s := openStore(t, db)
		for _, key := range []string{"aside", "rowless", "nameless"} {
			require.NoError(t, s.Append(t.Context(), key, batch(1, 0)))
		}
		require.NoError(t, s.SetAside(t.Context(), "aside", func([]contextmgr.Batch) bool { return true }))
		execute(t, db, `DELETE FROM winnow_v1_logs WHERE name = 'rowless'`)
		execute(t, db, `UPDATE winnow_v1_logs SET name = '%'`)
		expire(t, s, start)
		assert.Equal(t, 3, rowsHolding(t, db, "secret"))
		expire(t, s, time.Now())
		assert.Zero(t, count(t, db, countAllRows))
	})
}

func TestADatabaseThatRefusesNewTablesStillOpens(t *testing.T) {
	db := sqlite(t, "")()
	db.SetMaxOpenConns(1)
	newUntimedReplica(t, db)
	execute(t, db, `PRAGMA query_only = ON`)
	s := replica(t, db)
	execute(t, db, `PRAGMA query_only = OFF`)

	say(t, s, "one")
	assert.Equal(t, []string{"one"}, texts(t, s))
	times, err := s.LastWrites(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[string]time.Time{"key": {}}, times)
	_, err = s.Sweep(t.Context(), time.Hour)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "winnow_v1_writes")
	require.NoError(t, s.Delete(t.Context(), "key"))
}
