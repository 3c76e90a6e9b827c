package contextmgr

import (
	"context"
	"errors"
	"fmt"
)

// summaryJob is one call of the Compressor.
type summaryJob struct {
	summaryRequest
	background bool

	// outdated says that it has read text which has since left the log.
	outdated bool

	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
}

// WaitSummary waits until no summary is being written.
func (c *Conversation) WaitSummary(ctx context.Context) error {
	c.mu.Lock()
	job := c.job
	c.mu.Unlock()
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

// CancelSummary cancels the summary that is being written, if any, and has its
// result thrown away.
func (c *Conversation) CancelSummary() { c.abandonSummary() }

// abandonSummary cancels the summary under way, if any, and returns a channel
// that is closed when it has ended.
func (c *Conversation) abandonSummary() chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job == nil {
		return nil
	}
	c.job.cancel()
	return c.job.done
}

func newSummaryJob(ctx context.Context, request summaryRequest, background bool) *summaryJob {
	if background {
		ctx = context.WithoutCancel(ctx)
	}
	job := &summaryJob{summaryRequest: request, background: background, done: make(chan struct{})}
	job.ctx, job.cancel = context.WithCancel(ctx)
	return job
}

// outdate has the result of a job, if there is one, thrown away. The lock must be held.
func (job *summaryJob) outdate() {
	if job != nil {
		job.outdated = true
	}
}

// run calls the Compressor, with no lock held, and leaves its summary ready.
func (job *summaryJob) run(c *Conversation) (err error) {
	var summary Summary
	defer func() {
		defer close(job.done)
		if job.background {
			// No caller could recover it on this goroutine.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v", err, cause)
			}
		}
		c.locked(func() { err = job.finish(c, summary, err) })
	}()
	err = errors.New("the Compressor panicked")
	summary, err = c.cfg.Compressor.Compress(job.ctx, job.span)
	return err
}

func (job *summaryJob) finish(c *Conversation, summary Summary, err error) error {
	defer job.cancel()
	c.job = nil
	input, output := max(0, summary.InputTokens), max(0, summary.OutputTokens)
	c.log.addSavings(-input-output, -(c.prices.input(input, 0) + c.prices.output(output)))
	if job.ctx.Err() != nil {
		return job.ctx.Err()
	}
	if job.outdated {
		return nil
	}
	var ready *readySummary
	if err == nil {
		ready, err = c.planner().checkSummary(job.summaryRequest, summary)
	}
	if ready != nil {
		ready.SkipsClosing = job.skipsClosing
	}
	if err == nil {
		c.log.setReady(ready)
		c.log.update(func(s *status) { s.Failures, s.RetryAt = 0, 0 })
		return nil
	}
	c.log.update(func(s *status) { s.Failures, s.RetryAt = s.Failures+1, c.planner().retryAt(s.Failures+1) })
	c.emit(Event{Kind: EventSummaryFailed, Detail: err.Error(), Err: err})
	return err
}
