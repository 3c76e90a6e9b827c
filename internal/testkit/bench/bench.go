// Package bench measures a token counter beside its peers, for the benchmarks
// of both modules.
package bench

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Counter is one library's way to count.
type Counter struct {
	Name  string
	Count func(text string) int
}

// Speed reports each counter's MB/s on text, and how many times faster the
// first is than each other. The counters take turns on one thread, so none finds
// the processor's caches as it left them, and each one's median time is used.
func Speed(b *testing.B, text string, counters ...Counter) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	times := make([][]time.Duration, len(counters))
	counts := make([]int, len(counters))
	for b.Loop() {
		for i, counter := range counters {
			runtime.GC() // Nobody pays for another's rubbish.
			start := clock()
			counts[i] = counter.Count(text)
			times[i] = append(times[i], clock()-start)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(testing.AllocsPerRun(1, func() { counters[0].Count(text) }), counters[0].Name+"-allocs")
	for i, counter := range counters {
		b.ReportMetric(float64(len(text))/1e6/median(times[i]).Seconds(), counter.Name+"-MB/s")
		if i > 0 {
			require.Equal(b, counts[0], counts[i], "%s counts differently", counter.Name)
			b.ReportMetric(float64(median(times[i]))/float64(median(times[0])), "x-"+counter.Name)
		}
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
