package estimate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/tokenizer"
)

type recording struct {
	API         wire.API        `json:"api"`
	Source      string          `json:"source"`
	Request     json.RawMessage `json:"request"`
	InputTokens int             `json:"input_tokens"`

	family  modelname.Family
	shipped int
	sample  sample
}

func recordings(t *testing.T) []recording {
	t.Helper()
	rows := corpus.Rows[recording](t, "corpus/usage.jsonl.gz")
	for i := range rows {
		r := &rows[i]
		req, prices := price(t, r.API, string(r.Request))
		model, _ := tokenizer.Lookup(req.Model)
		r.Source, _, _ = strings.Cut(r.Source, "@")
		r.family, r.shipped = req.Provider.TokenFraming(req).Model.Family, prices.Total(req.Messages)
		r.sample = sampleOf(req, model.Tokenizer, r.InputTokens)
	}
	return rows
}

// Each source's requests are predicted with constants fitted to the other sources alone.
func TestRecordedUsageLeavingOneSourceOut(t *testing.T) {
	if testing.Short() {
		t.Skip("refitting is slow under the race detector")
	}
	rows := recordings(t)
	fits := map[string]fit{}
	fitWithout := func(r recording) fit {
		key := fmt.Sprint(r.family, r.Source)
		if _, done := fits[key]; !done {
			var others []sample
			for _, other := range rows {
				if other.family == r.family && other.Source != r.Source {
					others = append(others, other.sample)
				}
			}
			fits[key] = refit(others)
		}
		return fits[key]
	}
	for _, target := range []struct {
		api    wire.API
		median float64
	}{{wire.OpenAIChat, 3}, {wire.OpenAIResponses, 3}, {wire.Anthropic, 3}, {wire.Gemini, 4}} {
		var leftOut, shipped []float64
		bySource := map[string][]float64{}
		for _, r := range rows {
			if r.API != target.api || r.InputTokens < 100 {
				continue
			}
			miss := func(got float64) float64 { return 100 * math.Abs(got/float64(r.InputTokens)-1) }
			e := miss(math.Round(fitWithout(r).predict(r.sample)))
			leftOut, bySource[r.Source] = append(leftOut, e), append(bySource[r.Source], e)
			shipped = append(shipped, miss(float64(r.shipped)))
		}
		t.Logf("%s, %d requests: left out, median %.1f%%, 95th percentile %.0f%%; as shipped, %.1f%%, %.0f%%", target.api,
			len(leftOut), percentile(leftOut, 50), percentile(leftOut, 95), percentile(shipped, 50), percentile(shipped, 95))
		for _, source := range slices.Sorted(maps.Keys(bySource)) {
			t.Logf("    without %s, on its %d: median %.1f%%", source, len(bySource[source]), percentile(bySource[source], 50))
		}
		assert.LessOrEqual(t, percentile(leftOut, 50), target.median, target.api)
		assert.LessOrEqual(t, percentile(shipped, 50), target.median, target.api)
	}
}

// The check means nothing unless the fit finds constants that it was not told.
func TestRefitFindsKnownConstants(t *testing.T) {
	message, call := constant{name: "message"}, constant{name: "call"}
	var samples []sample
	for i := range 40 {
		messages, calls := float64(1+i%7), float64(i%3)
		samples = append(samples, sample{text: 100, reported: 100 + 4*messages + 20*calls, times: map[constant]float64{message: messages, call: calls}})
	}
	samples[0].reported = 900 // an outlier
	found := refit(samples)
	assert.InDelta(t, 4, found.values[message], 0.1)
	assert.InDelta(t, 20, found.values[call], 0.1)
}
