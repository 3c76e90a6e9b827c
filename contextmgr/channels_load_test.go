package contextmgr_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

// A goroutine that outlives the test fails it, since it runs under synctest.
func TestAThousandChannelsUnderLoadLeakNothing(t *testing.T) {
	const channels, exchanges, budget, maxLive = 1000, 8, 600, 100
	synctest.Test(t, func(t *testing.T) {
		var calls, failures, summaries, underWay atomic.Int64
		slowAndFailing := contextmgr.CompressorFunc(func(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
			underWay.Add(1)
			defer underWay.Add(-1)
			n := calls.Add(1)
			time.Sleep(time.Duration(n%5) * time.Second) // Deaf to ctx, so that Close has to wait.
			if n%3 == 0 {
				failures.Add(1)
				return contextmgr.Summary{}, errors.New("overloaded")
			}
			return countingSummary(ctx, span)
		})
		shared := &memstore.Store{}
		cfg := contextmgr.ChannelsConfig{Store: shared, MaxLive: maxLive, Config: func(key string) contextmgr.Config {
			cfg := lastingConfig(key)
			cfg.Budget, cfg.Pruner, cfg.Compressor = budget, nil, slowAndFailing
			cfg.BackgroundSummaries = key[len(key)-1]%2 == 0
			cfg.OnEvent = func(e contextmgr.Event) {
				if e.Kind == contextmgr.EventSummarized {
					summaries.Add(1)
				}
			}
			return cfg
		}}
		s := newReplica(t, cfg)

		var seen sync.Map
		var running sync.WaitGroup
		for i := range 2 * channels {
			key, random := fmt.Sprint(i/2), rand.New(rand.NewPCG(1, uint64(i)))
			running.Go(func() {
				for n := range exchanges / 2 {
					time.Sleep(time.Duration(random.IntN(3)) * time.Second)
					assert.NoError(t, s.Update(t.Context(), key, func(c *contextmgr.Conversation) error {
						seen.Store(weak.Make(c), nil)
						return playExchange(t.Context(), c, 2*n+i%2)
					}))
					assert.NoError(t, s.Read(t.Context(), key, func(c *contextmgr.Conversation) error {
						assert.Equal(t, budget, c.Usage().Budget)
						return nil
					}))
				}
			})
		}
		running.Wait()
		require.NoError(t, s.Close(t.Context()))
		assert.Zero(t, underWay.Load())
		assert.Greater(t, failures.Load(), int64(channels/10))
		assert.Greater(t, summaries.Load(), int64(channels/10))

		synctest.Wait()
		runtime.GC()
		inMemory := 0
		for conv := range seen.Range {
			if conv.(weak.Pointer[contextmgr.Conversation]).Value() != nil {
				inMemory++
			}
		}
		assert.Equal(t, maxLive, inMemory)

		restarted := newReplica(t, cfg)
		for i := range channels {
			require.NoError(t, restarted.Read(t.Context(), fmt.Sprint(i), func(c *contextmgr.Conversation) error {
				texts := map[string]bool{}
				for id := range contextmgr.ID(2*exchanges + 2) {
					if m, ok := c.Message(id); ok {
						texts[m.Text()] = true
					}
				}
				require.Len(t, texts, 2*exchanges)
				return nil
			}))
		}
	})
}
