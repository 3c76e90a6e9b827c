package storetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

func checkUnknownKey(c *checker) {
	c.want("unknown")
	c.delete("unknown")
}

func checkAppendAndLoad(c *checker) {
	for seq := range int64(12) { // Past 9, in case Seq is sorted as text.
		c.append("log", batch(seq+1, fmt.Sprint(seq)))
	}
}

func checkData(c *checker) {
	for i, data := range []string{
		`{ "z": 1.0,  "a": 1e2, "a": "\u0000\ud800" } `, // A JSON column would rewrite or refuse this.
		"\"'; -- %s $1 ? \\\\ é 日本語 🙂 \u2028\"",
		`0`,
		`"` + strings.Repeat("long ", 1<<20) + `"`,
	} {
		c.append("data", contextmgr.Batch{Seq: int64(i + 1), Origin: origin, Data: []byte(data)})
	}
}

func checkKeys(c *checker) {
	long := strings.Repeat("0123456789", 7000)
	for i, key := range []string{
		"", " ", "a", "A", "a ", "a.", "a/b", `a\b`, "a%2Fb", "a%", "a_", "a+b", "a b", "a\x00", "a\x00b", "a\nb",
		".", "..", "CON", "*", "it's", "1", "01", "\xff", "\xfe", "\ufffd", "\u00e9", "e\u0301", "🙂", long + "x", long + "y",
	} {
		c.append(key, batch(1, fmt.Sprint(i)))
	}
}

func checkConflicts(c *checker) {
	for _, seq := range []int64{-1, 0, 2} {
		c.wantConflict("taken", batch(seq, "refused"), "a new key that does not start at Seq 1")
	}
	c.append("taken", batch(1, "one"), batch(2, "two"))
	c.wantConflict("taken", batch(2, "two"), "a repeat of the last batch")
	c.wantConflict("taken", batch(1, "refused"), "a Seq that is taken")
	c.wantConflict("taken", batch(4, "refused"), "a gap in Seq")
	c.append("taken", batch(3, "three"))
}

func checkSnapshots(c *checker) {
	c.append("bystander", snapshot(1, "kept"))
	c.append("compact", batch(1, "one"), batch(2, "two"), snapshot(3, "all"))
	for seq := int64(1); seq <= 3; seq++ {
		c.wantConflict("compact", batch(seq, "refused"), "a Seq that a snapshot covers")
	}
	c.append("compact", batch(4, "four"), snapshot(5, "again"), snapshot(6, "and again"))
}

func checkDelete(c *checker) {
	c.append("gone too", batch(1, "kept"))
	c.append("gone", batch(1, "one"), batch(2, "two"))
	c.delete("gone")
	c.wantConflict("gone", batch(3, "refused"), "a deleted log's next batch")
	c.append("gone", reborn(1), reborn(2))
	c.wantConflict("gone", batch(3, "refused"), "the right Seq with another Origin")
}

func checkSetAside(c *checker, s contextmgr.AsideStore) {
	setAside := func(key string, damaged bool) {
		c.fail(s.SetAside(c.ctx, key, func(got []contextmgr.Batch) bool {
			c.require(slices.EqualFunc(got, c.logs[key], equal), "SetAside asked about %s, want %s", show(got), show(c.logs[key]))
			return damaged
		}))
	}
	c.append("bystander", batch(1, "kept"))
	setAside("unknown", true)
	for range 2 {
		c.append("damaged", batch(1, "one"), batch(2, "two"))
		setAside("damaged", false)
		c.want("damaged", c.logs["damaged"]...)
		setAside("damaged", true)
		c.want("damaged")
		c.wantConflict("damaged", batch(3, "refused"), "the next batch of a log that was set aside")
	}
}

// clockSlack allows for a store whose clock is coarse, or another machine's.
const clockSlack = time.Minute

func (c *checker) lastWrites(s contextmgr.ExpiringStore) map[string]time.Time {
	times, err := s.LastWrites(c.ctx)
	c.fail(err)
	return times
}

func checkLastWrites(c *checker, s contextmgr.ExpiringStore) {
	start := time.Now()
	c.append("a/\xff", batch(1, "one"))
	c.append("b", batch(1, "one"), snapshot(2, "all"))
	c.append("deleted", batch(1, "one"))
	c.delete("deleted")
	times := c.lastWrites(s)
	c.require(slices.Equal(slices.Sorted(maps.Keys(times)), []string{"a/\xff", "b"}), "LastWrites() = %v, which has the wrong keys", times)
	for key, written := range times {
		c.require(start.Sub(written) < clockSlack && time.Until(written) < clockSlack, "LastWrites() dates %q at %v, want about %v", key, written, start)
	}
	c.require(maps.EqualFunc(times, c.lastWrites(s), time.Time.Equal), "a read changed the time of a last write")
}

func checkExpiry(c *checker, s contextmgr.ExpiringStore) {
	wantExpired := func(cutoff time.Time, want ...string) {
		got, err := s.Expire(c.ctx, cutoff, func(key string) bool { return key == "in use" })
		c.fail(err)
		slices.Sort(got)
		c.require(slices.Equal(got, want), "Expire(%v) = %q, want %q", cutoff, got, want)
	}
	c.append("idle", batch(1, "one"), batch(2, "two"))
	c.append("in use", batch(1, "kept"))
	wantExpired(time.Time{})
	wantExpired(time.Now().Add(-clockSlack))
	c.want("idle", c.logs["idle"]...)
	wantExpired(time.Now().Add(clockSlack), "idle")
	c.want("idle")
	c.wantConflict("idle", batch(3, "refused"), "an expired log's next batch")
	c.append("idle", batch(1, "afresh"))
}
