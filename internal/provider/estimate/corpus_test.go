package estimate_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/count/calibrate"
	"github.com/winnow/winnow/internal/testkit/corpus"
)

// errorsInPercent keeps apart the data that no constant was fitted to.
type errorsInPercent struct{ all, heldOut []float64 }

func (e *errorsInPercent) add(got, want int, heldOut bool) {
	percent := 100 * math.Abs(float64(got-want)) / float64(want)
	e.all = append(e.all, percent)
	if heldOut {
		e.heldOut = append(e.heldOut, percent)
	}
}

func (e *errorsInPercent) log(t *testing.T, name string) {
	t.Helper()
	t.Logf("%-18s %4d requests: median %.3f%%, 95th percentile %.2f%%; %4d held out: %.3f%%, %.2f%%", name,
		len(e.all), percentile(e.all, 50), percentile(e.all, 95), len(e.heldOut), percentile(e.heldOut, 50), percentile(e.heldOut, 95))
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}

// Each request after a transcript's first is predicted from earlier reports alone.
func TestRecordedUsageCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("the figures hold for the whole set, which is slow under the race detector")
	}
	var errs, growth errorsInPercent
	var headroom []float64
	for i, transcript := range corpus.Transcripts(t, "coding") {
		req, prices := price(t, wire.Anthropic, string(transcript.Request))
		require.Empty(t, req.Field("system").Raw(), "the indexes would be off by one")
		var model calibrate.Model
		local, counted := prices.Total(nil), 0
		for turn, usage := range transcript.Usage {
			added := prices.Total(req.Messages[counted:usage.At]) - prices.Total(nil)
			local, counted = local+added, usage.At
			if turn > 0 {
				if grown := usage.Input - transcript.Usage[turn-1].Input; grown >= 1000 {
					growth.add(added, grown, i%2 == 1)
				}
				errs.add(model.Predict(local), usage.Input, i%2 == 1)
				headroom = append(headroom, 100*float64(model.Ceiling(local, true)-usage.Input)/float64(usage.Input))
			}
			model = model.Observe(local, usage.Input)
		}
	}
	errs.log(t, "next request")
	growth.log(t, "growth of 1,000+")
	t.Logf("ceiling over the report: least %.1f%%, 1st percentile %.1f%%, 2nd %.1f%%, median %.1f%%, 95th %.1f%%",
		slices.Min(headroom), percentile(headroom, 1), percentile(headroom, 2), percentile(headroom, 50), percentile(headroom, 95))
	assert.LessOrEqual(t, percentile(errs.all, 50), 0.1)
	assert.LessOrEqual(t, percentile(errs.all, 95), 0.75)
	assert.LessOrEqual(t, percentile(growth.heldOut, 50), 5.0, "the estimator alone")
	assert.GreaterOrEqual(t, percentile(headroom, 2), 0.0)
	assert.Less(t, percentile(headroom, 50), 5.0)
}
