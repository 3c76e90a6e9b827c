package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
)

// update runs fn on the request's conversation. With onTrial, the change is not stored yet.
func (c *call) update(onTrial bool, fn func(*engine.Conversation) error) error {
	err := c.despiteStore(func() error { return c.locator.update(c.ctx, onTrial, fn) })
	if spare := c.transport.spare; err == nil && !onTrial && spare != nil && !c.failedOpen() {
		// A copy left by an outage would be out of reach of Delete and Erase.
		_ = spare.Delete(c.ctx, c.locator.at.key)
	}
	return err
}

// settle stores what the fit changed, unless the provider has refused the credentials.
func (c *call) settle(unauthorised bool) error {
	l, ctx := c.locator, context.WithoutCancel(c.ctx)
	if !l.onTrial {
		return nil
	}
	if l.onTrial = false; unauthorised {
		return l.channels.Reject(ctx, l.at.key)
	}
	if err := c.despiteStore(func() error { return l.channels.Accept(ctx, l.at.key) }); err != nil {
		return fmt.Errorf("transport: %w", err)
	}
	return nil
}

func (c *call) failedOpen() bool { return c.locator.channels == c.transport.spare }

// despiteStore runs do again in memory if the Store fails it and the caller allows.
func (c *call) despiteStore(do func() error) error {
	if c.failedOpen() && c.mayHoldErased() {
		return errErased // It was erased since the last attempt.
	}
	err := c.despiteDamage(do)
	failed := errors.Is(err, contextmgr.ErrUnavailable) || errors.Is(err, contextmgr.ErrDamaged) || errors.Is(err, contextmgr.ErrNewerFormat)
	if !failed || c.transport.spare == nil || c.failedOpen() {
		return err
	}
	if c.mayHoldErased() {
		return errors.Join(err, errErased)
	}
	c.report(contextmgr.Event{Kind: EventFailedOpen, Err: err})
	c.locator.channels = c.transport.spare
	return do()
}

// mayHoldErased reports, without the Store, whether an erasure is known in any
// conversation that the history could lead to.
func (c *call) mayHoldErased() bool {
	l := c.locator
	keys := []string{l.prefix, l.at.key}
	for end := l.first + 1; end <= len(l.history); end++ {
		keys = append(keys, l.placeAt(end).key, l.stubAt(end).key)
	}
	return slices.ContainsFunc(keys, c.transport.erased)
}

// despiteDamage runs do again after setting aside each damaged conversation that
// it meets. The request holds the whole history, so only edits are lost.
func (c *call) despiteDamage(do func() error) error {
	tried := map[string]bool{}
	for {
		damage := do()
		if !errors.Is(damage, contextmgr.ErrDamaged) {
			return damage
		}
		if c.mayHoldErased() {
			return damage // Starting afresh would forget what to leave out.
		}
		before := len(tried)
		for _, key := range c.keysNamedIn(damage) {
			if tried[key] {
				continue
			}
			tried[key] = true
			if err := c.setAside(key); err != nil {
				return err
			}
		}
		if len(tried) == before {
			return damage
		}
	}
}

// keysNamedIn returns the request's own key, and those of the forks on its way
// that the error may mean. An error quotes only the start of a key.
func (c *call) keysNamedIn(err error) []string {
	keys, message := []string{c.locator.at.key}, err.Error()
	for _, fork := range c.locator.keys {
		for _, key := range []string{fork, fork + "."} {
			if strings.Contains(message, fmt.Sprintf("%.80q", key)) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// setAside leaves alone a conversation that is sound, as another replica may have
// mended it.
func (c *call) setAside(key string) error {
	channels := c.transport.channels
	damage := channels.Read(c.ctx, key, func(*engine.Conversation) error { return nil })
	if !errors.Is(damage, contextmgr.ErrDamaged) {
		return nil
	}
	if err := channels.SetAside(c.ctx, key); err != nil {
		return err
	}
	c.transport.report(contextmgr.Event{Kind: EventSetAside, Channel: key, Err: damage})
	return nil
}
