package contextmgr_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

func durationOf(do func()) float64 {
	start := time.Now()
	do()
	return float64(time.Since(start).Microseconds())
}

// BenchmarkSavedTurn times a turn, summaries and the write included, in a log of
// 100 to 150 messages and, by turns, in one of over 10,000.
func BenchmarkSavedTurn(b *testing.B) {
	files, err := store.OpenFiles(b.TempDir())
	require.NoError(b, err)
	for name, backing := range map[string]contextmgr.Store{"files": files, "memory": &memstore.Store{}} {
		b.Run(name, func(b *testing.B) {
			s, next := replicaOn(b, backing), 5000
			playExchanges(b, s, "long", 0, next)
			var short, long, turns float64
			for b.Loop() {
				require.NoError(b, s.Delete(b.Context(), "short"))
				playExchanges(b, s, "short", 0, 50)
				for n := 50; n < 75; n, next, turns = n+1, next+1, turns+1 {
					short += durationOf(func() { playExchanges(b, s, "short", n, n+1) })
					long += durationOf(func() { playExchanges(b, s, "long", next, next+1) })
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(short/turns, "µs/turn@100")
			b.ReportMetric(long/turns, "µs/turn@10k")
			b.ReportMetric(long/short, "10k/100")
		})
	}
}

// BenchmarkLoading opens a stored log and fits it once. The ratio is of the time
// for each message, so 1 is linear.
func BenchmarkLoading(b *testing.B) {
	const few, many = 1000, 20_000
	files, err := store.OpenFiles(b.TempDir())
	require.NoError(b, err)
	playExchanges(b, replicaOn(b, files), "few", 0, few/2)
	playExchanges(b, replicaOn(b, files), "many", 0, many/2)
	load := func(key string) {
		s, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{Config: lastingConfig, Store: files})
		require.NoError(b, err)
		require.NoError(b, s.Update(b.Context(), key, func(c *contextmgr.Conversation) error {
			_, err := c.Fit(b.Context())
			return err
		}))
	}
	var short, long float64
	for b.Loop() {
		for range many / few {
			short += durationOf(func() { load("few") })
		}
		long += durationOf(func() { load("many") })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(short/float64(b.N*many), "µs/msg@1k")
	b.ReportMetric(long/float64(b.N*many), "µs/msg@20k")
	b.ReportMetric(long/short, "20k/1k")
}

// BenchmarkMemoryHeld compares the heap that a conversation keeps alive with the
// text in it, before and after a search has built the index.
func BenchmarkMemoryHeld(b *testing.B) {
	measure := func(b *testing.B, budget int, messages []contextmgr.Message) {
		for b.Loop() {
			cfg := lastingConfig("")
			cfg.Budget, cfg.ClipRequest = budget, true
			before, text := liveHeap(), 0
			c, err := contextmgr.New(cfg)
			require.NoError(b, err)
			for _, m := range messages {
				if m.Role == contextmgr.RoleAssistant {
					_, err = c.Fit(b.Context())
					require.NoError(b, err)
				}
				_, err = c.Add(m)
				require.NoError(b, err)
				for _, p := range m.Parts {
					text += len(p.Text)
				}
			}
			b.ReportMetric(float64(liveHeap()-before)/float64(text), "heap/text")
			c.Search("what was the error", 5)
			b.ReportMetric(float64(liveHeap()-before)/float64(text), "searched-heap/text")
			b.ReportMetric(float64(text/len(messages)), "text-B/msg")
			b.ReportMetric(0, "ns/op")
			runtime.KeepAlive(c)
		}
		runtime.KeepAlive(messages)
	}
	b.Run("short messages", func(b *testing.B) {
		var messages []contextmgr.Message
		for n := range 5000 {
			messages = append(messages, nthQuestion(n), nthAnswer(n))
		}
		measure(b, 2000, messages)
	})
	for _, set := range []string{"chat", "support", "coding"} {
		b.Run(set, func(b *testing.B) { measure(b, 32_000, joinedTranscripts(b, set, 5000)) })
	}
}

// joinedTranscripts makes one long conversation of recorded ones, without their
// system prompts and their Native forms.
func joinedTranscripts(b *testing.B, set string, atLeast int) (messages []contextmgr.Message) {
	for _, transcript := range corpus.Transcripts(b, set) {
		request, err := wire.ParseRequest(wire.API(transcript.API), transcript.Request)
		require.NoError(b, err)
		for _, m := range request.Messages {
			if m.Native = ""; m.Role != contextmgr.RoleSystem {
				messages = append(messages, m)
			}
		}
		if len(messages) >= atLeast {
			break
		}
	}
	return messages
}

// BenchmarkBackgroundFit plays one conversation both ways, with a scripted
// summariser that takes 200 ms and a scripted model that takes 25 ms to answer.
func BenchmarkBackgroundFit(b *testing.B) {
	const turns = 400
	run := func(background bool) (p99, summaries, drops float64) {
		cfg := lastingConfig("")
		cfg.Budget, cfg.BackgroundSummaries = 8000, background
		cfg.Compressor = contextmgr.CompressorFunc(func(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
			time.Sleep(200 * time.Millisecond)
			return countingSummary(ctx, span)
		})
		c, err := contextmgr.New(cfg)
		require.NoError(b, err)
		var times []float64
		for n := range turns {
			_, err = c.Add(nthQuestion(n))
			require.NoError(b, err)
			times = append(times, durationOf(func() { _, err = c.Fit(b.Context()) }))
			require.NoError(b, err)
			time.Sleep(25 * time.Millisecond)
			_, err = c.AddReply(nthAnswer(n))
			require.NoError(b, err)
		}
		require.NoError(b, c.WaitSummary(b.Context()))
		made := map[contextmgr.EditKind]float64{}
		for _, edit := range c.Edits() {
			made[edit.Kind]++
		}
		slices.Sort(times)
		return times[turns*99/100], made[contextmgr.EditSummary], made[contextmgr.EditDrop]
	}
	for b.Loop() {
		blocking, _, _ := run(false)
		background, summaries, drops := run(true)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(blocking, "µs-p99-blocking")
		b.ReportMetric(background, "µs-p99-background")
		b.ReportMetric(blocking/background, "blocking/background")
		b.ReportMetric(summaries, "summaries")
		b.ReportMetric(drops, "drops")
	}
}
