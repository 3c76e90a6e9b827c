package transport

import (
	"errors"
	"fmt"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// update runs fn on the request's conversation.
func (c *call) update(fn func(*contextmgr.Conversation) error) error {
	return c.despiteDamage(func() error { return c.locator.update(c.ctx, fn) })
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
	damage := channels.Read(c.ctx, key, func(*contextmgr.Conversation) error { return nil })
	if !errors.Is(damage, contextmgr.ErrDamaged) {
		return nil
	}
	if err := channels.SetAside(c.ctx, key); err != nil {
		return err
	}
	c.transport.report(contextmgr.Event{Kind: EventSetAside, Channel: key, Err: damage})
	return nil
}
