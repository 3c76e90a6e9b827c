package transport_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestACallIsPricedByItsCacheLifeAndItsLength(t *testing.T) {
	const hour, short = `"cache_control":{"type":"ephemeral","ttl":"1h"}`, `"cache_control":{"type":"ephemeral"}`
	for name, c := range map[string]struct {
		cfg     transport.Config
		fields  string
		written int
		want    float64 // for the writing and 1,000 tokens of output, in millionths of a dollar
	}{
		"five minutes":            {fields: short, written: 100_000, want: 12_500 + 500},
		"an hour":                 {fields: hour, written: 100_000, want: 20_000 + 500},
		"an hour for the prompt":  {fields: `"system":[{"type":"text","text":"S",` + hour + `}],` + short, written: 100_000, want: 12_500 + 500},
		"an hour, marked by us":   {cfg: transport.Config{Cache: true, CacheTTL: time.Hour}, fields: `"system":"S"`, written: 100_000, want: 20_000 + 500},
		"past the surcharge line": {fields: short, written: 200_000, want: 5 * (25_000 + 500)},
	} {
		var report transport.Report
		c.cfg.OnRequest = func(_ context.Context, r transport.Report) { report = r }
		c.cfg.Base = &recorder{answer: fmt.Sprintf(`{"content":[{"type":"text","text":"OK."}],"usage":{"cache_creation_input_tokens":%d,"output_tokens":1000}}`, c.written)}
		newDefaultRig(t, c.cfg).post(strict.Anthropic, `{"model":"claude-haiku-5-5","max_tokens":9,`+c.fields+`,"messages":[{"role":"user","content":"Hi"}]}`)
		assert.InDelta(t, c.want, report.After.Cost*1e6, 1e-6, name)
		assert.Equal(t, "USD", report.Currency, name)
	}
}
