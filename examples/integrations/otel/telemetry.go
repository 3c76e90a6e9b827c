// Package otel turns a Transport's reports into OpenTelemetry spans and metrics,
// named by the GenAI conventions. It records no text of a conversation, no
// conversation's name and no credential.
package otel

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/winnow/winnow/contextmgr/transport"
)

const scope = "github.com/winnow/winnow"

type recorder struct {
	tracer          trace.Tracer
	tokens          metric.Int64Histogram
	duration, added metric.Float64Histogram
	savedTokens     metric.Int64UpDownCounter
	savedMoney      metric.Float64UpDownCounter
}

// OnRequest returns a value for [transport.Config.OnRequest]. Each span is a child
// of the one in its request's context.
func OnRequest(traces trace.TracerProvider, metrics metric.MeterProvider) (func(context.Context, transport.Report), error) {
	meter, r := metrics.Meter(scope), recorder{tracer: traces.Tracer(scope)}
	var errs [5]error
	r.tokens, errs[0] = meter.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"), buckets(1, 4))
	r.duration, errs[1] = meter.Float64Histogram("gen_ai.client.operation.duration", metric.WithUnit("s"), buckets(0.01, 2))
	r.added, errs[2] = meter.Float64Histogram("winnow.added.duration", metric.WithUnit("s"), buckets(0.0001, 3))
	r.savedTokens, errs[3] = meter.Int64UpDownCounter("winnow.saved.tokens", metric.WithUnit("{token}"))
	r.savedMoney, errs[4] = meter.Float64UpDownCounter("winnow.saved.money")
	return r.record, errors.Join(errs[:]...)
}

// buckets makes the fourteen bounds that the conventions advise.
func buckets(first, factor float64) metric.HistogramOption {
	bounds := []float64{first}
	for i := range 13 {
		bounds = append(bounds, bounds[i]*factor)
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

func (r recorder) record(ctx context.Context, report transport.Report) {
	operation, provider := names(report.API)
	common := []attribute.KeyValue{
		attribute.String("gen_ai.operation.name", operation), attribute.String("gen_ai.provider.name", provider),
		attribute.String("gen_ai.request.model", report.Model), attribute.String("server.address", report.Host),
		attribute.Bool("winnow.observed", report.Observed),
	}
	failure := errorType(report)
	if failure != "" {
		common = append(common, attribute.String("error.type", failure))
	}
	with := metric.WithAttributes(common...)
	ctx, span := r.tracer.Start(ctx, operation+" "+report.Model,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(report.Began), trace.WithAttributes(common...))
	defer span.End(trace.WithTimestamp(report.Began.Add(report.Duration)))
	if failure != "" {
		span.SetStatus(codes.Error, failure) // A provider's message may quote the request.
	}
	span.SetAttributes(
		attribute.Int("winnow.before.tokens", report.Before.Input), attribute.Bool("winnow.before.measured", report.Before.Measured),
		attribute.Int("winnow.after.tokens", report.After.Input), attribute.Bool("winnow.after.measured", report.After.Measured),
		attribute.Int("winnow.extra.tokens", report.Extra.Input+report.Extra.Output), attribute.Int("winnow.saved.tokens", report.TokensSaved),
		attribute.Int("winnow.edits", len(report.Edits)), attribute.Int("winnow.misses", len(report.Misses)),
		attribute.Float64("winnow.added.duration", report.Overhead.Seconds()), attribute.Bool("winnow.failed_open", report.FailedOpen),
	)
	usage := report.After
	if report.Observed {
		usage = report.Before
	}
	if usage.Measured {
		span.SetAttributes(
			attribute.Int("gen_ai.usage.input_tokens", usage.Input), attribute.Int("gen_ai.usage.output_tokens", usage.Output),
			attribute.Int("gen_ai.usage.cache_read.input_tokens", usage.CacheRead), attribute.Int("gen_ai.usage.cache_creation.input_tokens", usage.CacheWrite),
		)
		for kind, tokens := range map[string]int{"input": usage.Input, "output": usage.Output} {
			r.tokens.Record(ctx, int64(tokens), with, metric.WithAttributes(attribute.String("gen_ai.token.type", kind)))
		}
	}
	r.duration.Record(ctx, report.Duration.Seconds(), with)
	r.added.Record(ctx, report.Overhead.Seconds(), with)
	r.savedTokens.Add(ctx, int64(report.TokensSaved), with)
	r.savedMoney.Add(ctx, report.MoneySaved, with, metric.WithAttributes(attribute.String("winnow.currency", report.Currency)))
}

// names goes by the API, since a compatible server does not say whose it is.
func names(api string) (operation, provider string) {
	known := map[string][2]string{
		"openai-chat": {"", "openai"}, "openai-responses": {"", "openai"},
		"gemini": {"generate_content", "gcp.gen_ai"}, "bedrock-converse": {"", "aws.bedrock"},
	}[api]
	return cmp.Or(known[0], "chat"), cmp.Or(known[1], api)
}

func errorType(report transport.Report) string {
	switch {
	case report.Status >= http.StatusBadRequest:
		return strconv.Itoa(report.Status)
	case report.Err != nil:
		return "_OTHER"
	}
	return ""
}
