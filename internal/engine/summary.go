package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/plan"
)

// summaryJob is one call of the Compressor.
type summaryJob struct {
	plan.SummaryRequest

	// outdated says that it has read text which has since left the log.
	outdated bool

	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
}

func (c *Conversation) WaitSummary(ctx context.Context) error {
	job := read(c, func(*history.Log) *summaryJob { return c.job })
	if job == nil {
		return nil
	}
	select {
	case <-job.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// CancelSummary cancels the summary under way, if any, and returns a channel
// that is closed when it has ended.
func (c *Conversation) CancelSummary() chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job == nil {
		return nil
	}
	c.job.cancel()
	return c.job.done
}

// startSummary returns the job for the caller to run, or nil if it runs in the background.
// The lock must be held.
func (c *Conversation) startSummary(ctx context.Context, request plan.SummaryRequest) *summaryJob {
	job := &summaryJob{SummaryRequest: request, done: make(chan struct{})}
	if c.job = job; !c.cfg.BackgroundSummaries {
		job.ctx, job.cancel = context.WithCancel(ctx)
		return job
	}
	job.ctx, job.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() { _ = job.run(c) }()
	return nil
}

// outdate has the result of a job, if there is one, thrown away. The lock must be held.
func (job *summaryJob) outdate() {
	if job != nil {
		job.outdated = true
	}
}

// run calls the Compressor, with no lock held, and leaves its summary ready.
func (job *summaryJob) run(c *Conversation) (err error) {
	var summary config.Summary
	defer func() {
		defer close(job.done)
		if c.cfg.BackgroundSummaries {
			// No caller could recover it on this goroutine.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v", err, cause)
			}
		}
		c.locked(func() { err = job.finish(c, summary, err) })
	}()
	err = errors.New("the Compressor panicked")
	if !c.cfg.CompressReadsPieces {
		job.FitSpan()
	}
	summary, err = c.cfg.Compress(context.WithValue(job.ctx, summaryKey{}, true), job.Span)
	return err
}

func (job *summaryJob) finish(c *Conversation, summary config.Summary, err error) error {
	defer job.cancel()
	c.job = nil
	used := cost.Tokens{Input: summary.InputTokens, CacheRead: summary.CacheRead, CacheWrite: summary.CacheWrite, Output: summary.OutputTokens}
	c.updateMeter(func(m *cost.Meter) { m.Spend(cost.Bill{Tokens: used.Possible()}, c.tariff) })
	if job.ctx.Err() != nil {
		return job.ctx.Err()
	}
	if job.outdated {
		return nil
	}
	var ready *history.ReadySummary
	if err == nil {
		ready, err = c.planner().CheckSummary(job.SummaryRequest, summary)
	}
	if err == nil {
		c.log.SetReady(ready)
		c.log.Update(func(s *history.Status) { s.Failures, s.RetryAt = 0, 0 })
		return nil
	}
	c.log.Update(func(s *history.Status) { s.Failures, s.RetryAt = s.Failures+1, c.planner().RetryAt(s.Failures+1) })
	c.emit(config.Event{Kind: config.EventSummaryFailed, Detail: err.Error(), Err: err})
	return err
}

type summaryKey struct{}

// InSummary reports whether ctx is one that a Compressor was given.
func InSummary(ctx context.Context) bool { return ctx.Value(summaryKey{}) != nil }
