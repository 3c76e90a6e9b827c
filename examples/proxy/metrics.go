package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/transport"
)

// mostModels bounds the series, since clients choose the names.
const mostModels = 100

// modelName also keeps out of a label whatever would need escaping.
var modelName = regexp.MustCompile(`^[\w.:/@+-]{1,100}$`)

// A saving can be negative, so its running total is a gauge.
var families = []struct{ name, kind, help string }{
	{"winnow_requests_total", "counter", "Requests for a reply, by the status that the client got."},
	{"winnow_input_tokens_total", "counter", "Input tokens of answered requests before and after fitting, and of extra calls such as summaries."},
	{"winnow_cache_read_tokens_total", "counter", "The input tokens that were read from the prompt cache."},
	{"winnow_cache_write_tokens_total", "counter", "The input tokens that were written to the prompt cache."},
	{"winnow_output_tokens_total", "counter", "Output tokens."},
	{"winnow_saved_tokens", "gauge", "Estimated tokens saved since the start, net of extra calls."},
	{"winnow_saved_money", "gauge", "Estimated money saved since the start, net of extra calls and broken caches."},
	{"winnow_edits_total", "counter", "Edits, by kind."},
	{"winnow_misses_total", "counter", "Values and passages that the model used and that would have been hidden."},
	{"winnow_events_total", "counter", "Events, by kind."},
	{"winnow_added_seconds", "histogram", "The time that Winnow added to a request."},
}

// metrics serves totals in the text format of Prometheus.
type metrics struct {
	mu     sync.Mutex
	series map[string]float64 // by name and labels
	models map[string]bool
}

func newMetrics() *metrics { return &metrics{series: map[string]float64{}, models: map[string]bool{}} }

func (m *metrics) add(name string, value float64, labels string, args ...any) {
	m.series[name+"{"+fmt.Sprintf(labels, args...)+"}"] += value
}

func (m *metrics) onEvent(e contextmgr.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add("winnow_events_total", 1, "kind=%q", e.Kind)
}

func (m *metrics) onRequest(r transport.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	mode, model, answered := "managed", "other", r.Status == http.StatusOK
	if r.Observed {
		mode = "observed"
	}
	// Only a name that the provider has accepted is sure to be a model's.
	if m.models[r.Model] || answered && len(m.models) < mostModels && modelName.MatchString(r.Model) {
		model, m.models[r.Model] = r.Model, true
	}
	who := fmt.Sprintf("api=%q,model=%q,mode=%q", r.API, model, mode)
	m.add("winnow_requests_total", 1, `%s,status="%d"`, who, r.Status)
	for part, bill := range map[string]transport.Bill{"before": r.Before, "after": r.After, "extra": r.Extra} {
		if answered || part == "extra" {
			labels := fmt.Sprintf("%s,part=%q,source=%q", who, part, source(bill))
			m.add("winnow_input_tokens_total", float64(bill.Input), "%s", labels)
			m.add("winnow_cache_read_tokens_total", float64(bill.CacheRead), "%s", labels)
			m.add("winnow_cache_write_tokens_total", float64(bill.CacheWrite), "%s", labels)
			m.add("winnow_output_tokens_total", float64(bill.Output), "%s", labels)
		}
	}
	m.add("winnow_saved_tokens", float64(r.TokensSaved), "%s", who)
	if r.Currency != "" {
		m.add("winnow_saved_money", r.MoneySaved, "%s,currency=%q", who, r.Currency)
	}
	for _, edit := range r.Edits {
		m.add("winnow_edits_total", 1, "%s,kind=%q", who, edit.Kind)
	}
	for _, miss := range r.Misses {
		m.add("winnow_misses_total", 1, "%s,kind=%q", who, missKind(miss))
	}
	for _, bound := range buckets {
		within := 0.0
		if r.Overhead.Seconds() <= bound {
			within = 1
		}
		m.add("winnow_added_seconds_bucket", within, `mode=%q,le="%v"`, mode, bound)
	}
	m.add("winnow_added_seconds_sum", r.Overhead.Seconds(), "mode=%q", mode)
	m.add("winnow_added_seconds_count", 1, "mode=%q", mode)
}

// buckets are in seconds, and sort as text as they do as numbers, but for the last.
var buckets = []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2, 20, 60, math.Inf(1)}

func (m *metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	m.mu.Lock()
	series := maps.Clone(m.series)
	m.mu.Unlock()
	infinityLast := strings.NewReplacer(`"+Inf"`, `"~"`)
	names := slices.SortedFunc(maps.Keys(series), func(a, b string) int { return cmp.Compare(infinityLast.Replace(a), infinityLast.Replace(b)) })
	var text strings.Builder
	for _, family := range families {
		fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", family.name, family.help, family.kind)
		for _, name := range names {
			if strings.HasPrefix(name, family.name) {
				fmt.Fprintln(&text, name, series[name])
			}
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, text.String())
}
