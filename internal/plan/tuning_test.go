package plan_test

import (
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/accuracy"
	"github.com/winnow/winnow/internal/plan"
)

// BenchmarkTuning halves and doubles each number, on the work where it matters most.
func BenchmarkTuning(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	matters := map[string][]string{
		"codex":   {"coldStart", "hideAging", "fileAging", "writeAging", "recentAge", "leastFree", "recordBudget"},
		"support": {"roomForTags", "briefRoom", "shortMessagesRoom", "tightRecord"},
		"chat":    {"question"},
	}
	numbers := plan.Tuning()
	if named := slices.Concat(slices.Collect(maps.Values(matters))...); len(named) != len(numbers) {
		b.Fatalf("%d of the %d numbers are measured", len(named), len(numbers))
	}
	for _, work := range accuracy.Works() {
		if matters[work.Name] == nil {
			continue
		}
		replays := work.Replays(work.Half(b, accuracy.Tuning))
		measure := func(b *testing.B) { accuracy.Measure(b, replays, accuracy.Winnow{}.Named("winnow")) }
		b.Run(work.Name+"/as-set", measure)
		for _, name := range matters[work.Name] {
			set := *numbers[name]
			for _, factor := range []float64{0.5, 2} {
				*numbers[name] = set * factor
				b.Run(fmt.Sprintf("%s/%s*%v", work.Name, name, factor), measure)
			}
			*numbers[name] = set
		}
	}
}
