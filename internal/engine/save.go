package engine

import (
	"fmt"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/cost"
	"github.com/winnow/winnow/internal/history"
	"github.com/winnow/winnow/internal/render"
)

func (c *Conversation) Save() ([]byte, error) {
	return history.Encode(read(c, (*history.Log).Changes))
}

func Load(cfg config.Config, saved []byte) (*Conversation, error) {
	c, err := New(cfg)
	if err != nil {
		return nil, err
	}
	if err := c.log.Replay(saved); err != nil {
		return nil, fmt.Errorf("%w: %w", faultOf(Batch{Data: saved}), err)
	}
	return c, nil
}

func (c *Conversation) Rewind(last message.ID) error {
	c.mu.Lock()
	defer c.unlock()
	last, err := c.log.RewindPoint(last)
	if err == nil {
		c.rewind(last, false)
	}
	return err
}

// rewind gives up an unused summary that may have read a user's message that goes.
// Closing says that those only closed a request.
func (c *Conversation) rewind(last message.ID, closing bool) {
	if c.log.SpokenBetween(last, c.log.Tail()) {
		if ready := c.log.Ready; ready != nil && (!closing || !ready.SkipsClosing) {
			c.log.SetReady(nil)
		}
		if c.job != nil && (!closing || !c.job.SkipsClosing) {
			c.job.outdate()
		}
	}
	if removed := c.log.Rewind(last); removed != nil {
		c.emit(config.Event{Kind: config.EventRewound, Messages: removed})
	}
}

func (c *Conversation) Fork(last message.ID) (*Conversation, error) {
	c.mu.Lock()
	defer c.unlock()
	last, err := c.log.RewindPoint(last)
	if err != nil {
		return nil, err
	}
	fork := newConversation(c.cfg)
	fork.counter, fork.tariff.Prices = render.NewCounter(c.counter.Tokenizer), c.tariff.Prices
	if err := fork.log.Load(c.log.Changes()); err != nil {
		return nil, err
	}
	if c.log.SpokenBetween(last, c.log.Tail()) {
		fork.log.SetReady(nil)
	}
	if fork.log.Rewind(last) != nil {
		// What came after the fork is no part of the new conversation's past.
		fork.log.Update(func(s *history.Status) { s.LastID, s.Meter = fork.log.HighestID(), cost.Meter{} })
	}
	return fork, nil
}

// Adopt gives a Conversation that has had no message the log of another.
func (c *Conversation) Adopt(source *Conversation) error {
	changes := read(source, (*history.Log).Changes)
	c.mu.Lock()
	defer c.unlock()
	if c.log.Status.LastID != 0 {
		return nil
	}
	err := c.log.Load(changes)
	c.updateMeter(func(m *cost.Meter) { *m = cost.Meter{Trend: m.Trend} }) // The source keeps its savings.
	c.log.RewriteStore()
	return err
}
