package storetest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

const (
	racers = 6
	rounds = 20
)

// errLost is how a racer says that its Append met a conflict. No other method may meet one.
var errLost = errors.New("another writer won")

func (c *checker) tryAppend(s contextmgr.Store, key string, b contextmgr.Batch) error {
	err := s.Append(c.ctx, key, b)
	if errors.Is(err, contextmgr.ErrConflict) {
		return errLost
	}
	return err
}

// race starts the racers together, half of them on each handle. It returns those that did not lose.
func (c *checker) race(run func(racer int, s contextmgr.Store) error) (winners []int) {
	var errs [racers]error
	start := make(chan struct{})
	var running sync.WaitGroup
	for i := range racers {
		running.Go(func() {
			<-start
			errs[i] = run(i, c.handles[i%2])
		})
	}
	close(start)
	running.Wait()
	for racer, err := range errs {
		if !errors.Is(err, errLost) {
			c.fail(err)
			winners = append(winners, racer)
		}
	}
	return winners
}

// checkRacingWriters offers several batches for each Seq. Just one may win.
func checkRacingWriters(c *checker) {
	for seq := int64(1); seq <= rounds && c.err == nil; seq++ {
		offer := func(racer int) contextmgr.Batch {
			b := batch(seq, fmt.Sprint("racer ", racer))
			b.Snapshot = seq%4 == 0 && racer < racers/2
			return b
		}
		winners := c.race(func(racer int, s contextmgr.Store) error { return c.tryAppend(s, "contested", offer(racer)) })
		c.require(len(winners) == 1, "%d of %d writers were told that they wrote Seq %d, want 1", len(winners), racers, seq)
		for _, winner := range winners {
			c.wantAdded("contested", offer(winner))
		}
	}
}

// checkRacingErasure has everyone read, write, compact and delete one key.
// Whatever a reader sees must be a whole log.
func checkRacingErasure(c *checker) {
	defer c.delete("churned")
	c.race(func(racer int, s contextmgr.Store) error {
		for round := range rounds {
			log, err := s.Load(c.ctx, "churned", 1)
			next := contextmgr.Batch{Seq: 1, Origin: int64(round*racers + racer), Data: []byte(`"churn"`), Snapshot: (round+racer)%3 == 0}
			if len(log) > 0 {
				next.Seq, next.Origin = log[len(log)-1].Seq+1, log[0].Origin
			}
			switch {
			case err != nil:
			case !whole(log):
				err = fmt.Errorf("a reader saw a broken log: %s", show(log))
			case racer == 0 && round%3 == 2:
				err = s.Delete(c.ctx, "churned")
			default:
				err = c.tryAppend(s, "churned", next)
			}
			if err != nil && !errors.Is(err, errLost) {
				return err
			}
		}
		return nil
	})
}

func whole(log []contextmgr.Batch) bool {
	for i, b := range log {
		if b.Seq != log[0].Seq+int64(i) || b.Origin != log[0].Origin || i > 0 && b.Snapshot {
			return false
		}
	}
	return len(log) == 0 || log[0].Seq == 1 || log[0].Snapshot
}

// checkRacingSetAside has everyone meet the same damage and start afresh. Nobody
// may move the fresh log.
func checkRacingSetAside(c *checker, s contextmgr.AsideStore) {
	for range rounds {
		c.append("damaged", batch(1, "bad"))
		winners := c.race(func(_ int, writer contextmgr.Store) error {
			err := s.SetAside(c.ctx, "damaged", func(log []contextmgr.Batch) bool { return len(log) > 0 && log[0].Origin == origin })
			return cmp.Or(err, c.tryAppend(writer, "damaged", reborn(1)))
		})
		c.require(len(winners) == 1, "the key started afresh %d times, want once", len(winners))
		c.want("damaged", reborn(1))
		c.delete("damaged")
	}
}

// checkRacingExpiry writes to a log as it expires. Either may win, but a write
// that is accepted, after the cutoff, must stay.
func checkRacingExpiry(c *checker, s contextmgr.ExpiringStore) {
	const tick = 20 * time.Millisecond // Twice the step of a kernel's coarse clock.
	for range rounds / 2 {
		c.append("expiring", batch(1, "one"))
		first := c.lastWrites(s)["expiring"]
		if first.Equal(first.Truncate(time.Second)) {
			return // So coarse a clock would give both writes one time.
		}
		time.Sleep(tick)
		winners := c.race(func(racer int, writer contextmgr.Store) error {
			if racer == 0 {
				return c.tryAppend(writer, "expiring", batch(2, "two"))
			}
			_, err := s.Expire(c.ctx, first.Add(tick/2), func(string) bool { return false })
			return err
		})
		if slices.Contains(winners, 0) {
			c.wantAdded("expiring", batch(2, "two"))
		} else {
			c.want("expiring")
		}
		c.delete("expiring")
	}
}
