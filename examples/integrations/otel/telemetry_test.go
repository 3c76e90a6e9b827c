package otel_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/winnow/winnow/contextmgr/transport"
	"github.com/winnow/winnow/examples/integrations/otel"
	"github.com/winnow/winnow/internal/testkit/agenttest"
	"github.com/winnow/winnow/internal/testkit/strict"
)

func TestSpansAndMetrics(t *testing.T) {
	recorded, reader := tracetest.NewSpanRecorder(), metric.NewManualReader()
	traces := trace.NewTracerProvider(trace.WithSpanProcessor(recorded))
	onRequest, err := otel.OnRequest(traces, metric.NewMeterProvider(metric.WithReader(reader)))
	require.NoError(t, err)
	provider := &strict.Provider{Cache: true, Reply: func(req strict.Request) strict.Reply {
		if req.Number == 3 {
			return strict.Reply{Status: http.StatusTooManyRequests, Body: `{"error":{"message":"private"}}`}
		}
		return strict.Reply{Text: "A private reply."}
	}}
	winnow, err := transport.New(transport.Config{Base: provider, Budget: 4000, Cache: true, OnRequest: onRequest})
	require.NoError(t, err)
	agent := agenttest.Agent{Client: winnow.Client(), API: strict.Anthropic, Stream: true, Header: http.Header{"X-Api-Key": {"private-key"}}}
	ctx, parent := traces.Tracer("agent").Start(transport.WithConversation(t.Context(), "private-name"), "task")
	for turn := range 3 {
		_, err := agent.Say(ctx, "A private question.")
		require.Equal(t, turn == 2, err != nil)
	}

	spans, requests := recorded.Ended(), provider.Requests()
	require.Len(t, spans, 3)
	assert.Equal(t, "chat scripted", spans[1].Name())
	assert.Equal(t, parent.SpanContext(), spans[1].Parent())
	assert.Subset(t, spans[1].Attributes(), []attribute.KeyValue{
		attribute.String("gen_ai.provider.name", "anthropic"), attribute.Int("gen_ai.usage.input_tokens", requests[1].Tokens),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", requests[1].Cached), attribute.Int("gen_ai.usage.cache_creation.input_tokens", requests[1].Written),
	})
	assert.Equal(t, codes.Error, spans[2].Status().Code)
	assert.Contains(t, spans[2].Attributes(), attribute.String("error.type", "429"))
	for _, span := range spans {
		assert.NotContains(t, fmt.Sprint(span.Attributes(), span.Status(), span.Events()), "private")
	}

	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(t.Context(), &collected))
	byName, tokens := map[string]metricdata.Aggregation{}, map[string]int{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		byName[m.Name] = m.Data
	}
	for _, point := range byName["gen_ai.client.token.usage"].(metricdata.Histogram[int64]).DataPoints {
		kind, _ := point.Attributes.Value("gen_ai.token.type")
		tokens[kind.AsString()] = int(point.Sum)
	}
	assert.Equal(t, map[string]int{"input": requests[0].Tokens + requests[1].Tokens, "output": 8}, tokens)
	assert.Len(t, byName["gen_ai.client.operation.duration"].(metricdata.Histogram[float64]).DataPoints, 2, "successes and failures")
	assert.Len(t, byName, 5)
	assert.NotContains(t, fmt.Sprint(byName), "private")
}
