package storetest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// ifStoreIs runs a check, on the second handle, if the store has the methods of S.
func ifStoreIs[S contextmgr.Store](check func(*checker, S)) func(*checker) {
	return func(c *checker) {
		if s, ok := c.b.(S); ok {
			check(c, s)
		}
	}
}

func checkSetAside(c *checker, s contextmgr.AsideStore) {
	always := func([]contextmgr.Batch) bool { return true }
	c.fail(s.SetAside(c.ctx, "unknown", always))
	c.wantKeys()
	c.append(c.a, "bystander", batch(1, "kept"))
	for range 2 {
		log := []contextmgr.Batch{batch(1, "one"), batch(2, "two")}
		c.append(c.a, "damaged", log...)
		c.fail(s.SetAside(c.ctx, "damaged", func(got []contextmgr.Batch) bool {
			if !slices.EqualFunc(got, log, equal) {
				c.fail(fmt.Errorf("SetAside asked about %s, want %s", show(got), show(log)))
			}
			return false
		}))
		c.wantLog("damaged", 1, log...)
		c.fail(s.SetAside(c.ctx, "damaged", always))
		c.wantLog("damaged", 1)
		c.wantKeys("bystander")
		c.wantConflict("damaged", batch(3, "refused"), "the next batch of a log that was set aside")
	}
	c.wantLog("bystander", 1, batch(1, "kept"))
}

// checkRacingSetAside has everyone meet the same damage and start afresh. Nobody
// may move the fresh log.
func checkRacingSetAside(c *checker, s contextmgr.AsideStore) {
	bad, fresh := batch(1, "bad"), batch(1, "fresh")
	fresh.Origin++
	for range rounds {
		c.append(c.a, "damaged", bad)
		won := make(chan int, racers)
		c.race(func(racer int, writer contextmgr.Store) error {
			err := s.SetAside(c.ctx, "damaged", func(log []contextmgr.Batch) bool { return len(log) > 0 && equal(log[0], bad) })
			if err != nil {
				return err
			}
			if err = writer.Append(c.ctx, "damaged", fresh); err == nil {
				won <- racer
			}
			return unlessConflict(err)
		})
		if len(won) != 1 {
			c.fail(fmt.Errorf("the key started afresh %d times, want once", len(won)))
		}
		c.wantLog("damaged", 1, fresh)
		c.delete(c.a, "damaged")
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
	c.append(c.a, "a/\xff", batch(1, "one"))
	c.append(c.a, "b", batch(1, "one"), snapshot(2, "all"))
	c.append(c.a, "deleted", batch(1, "one"))
	c.delete(c.a, "deleted")
	times := c.lastWrites(s)
	c.wantKeys(slices.Collect(maps.Keys(times))...)
	for key, written := range times {
		if written.Before(start.Add(-clockSlack)) || time.Until(written) > clockSlack {
			c.fail(fmt.Errorf("LastWrites() dates %q at %v, want about %v", key, written, start))
		}
	}
	if !maps.EqualFunc(times, c.lastWrites(s), time.Time.Equal) {
		c.fail(errors.New("a read changed the time of a last write"))
	}
}

func checkExpiry(c *checker, s contextmgr.ExpiringStore) {
	wantExpired := func(cutoff time.Time, want ...string) {
		got, err := s.Expire(c.ctx, cutoff, func(key string) bool { return key == "in use" })
		c.fail(err)
		if slices.Sort(got); !slices.Equal(got, want) {
			c.fail(fmt.Errorf("Expire(%v) = %q, want %q", cutoff, got, want))
		}
	}
	c.append(c.a, "idle", batch(1, "one"), batch(2, "two"))
	c.append(c.a, "in use", batch(1, "kept"))
	wantExpired(time.Time{})
	wantExpired(time.Now().Add(-clockSlack))
	c.wantKeys("idle", "in use")
	wantExpired(time.Now().Add(clockSlack), "idle")
	c.wantKeys("in use")
	c.wantLog("idle", 1)
	c.wantLog("in use", 1, batch(1, "kept"))
	c.wantConflict("idle", batch(3, "refused"), "an expired log's next batch")
	c.append(c.a, "idle", batch(1, "afresh"))
}

// checkRacingExpiry writes to a log as it expires. Either may win, but a write
// that is accepted, after the cutoff, must stay.
func checkRacingExpiry(c *checker, s contextmgr.ExpiringStore) {
	const tick = 20 * time.Millisecond // Twice the step of a kernel's coarse clock.
	for range rounds / 2 {
		log := []contextmgr.Batch{batch(1, "one"), batch(2, "two")}
		c.append(c.a, "expiring", log[0])
		first := c.lastWrites(s)["expiring"]
		if first.Equal(first.Truncate(time.Second)) {
			return // So coarse a clock would give both writes one time.
		}
		time.Sleep(tick)
		c.race(func(racer int, writer contextmgr.Store) error {
			if racer > 0 {
				_, err := s.Expire(c.ctx, first.Add(tick/2), func(string) bool { return false })
				return err
			}
			err := writer.Append(c.ctx, "expiring", log[1])
			if err != nil {
				log = nil
			}
			return unlessConflict(err)
		})
		c.wantLog("expiring", 1, log...)
		c.delete(c.a, "expiring")
	}
}
