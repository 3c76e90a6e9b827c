package transport

import (
	"errors"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
)

func (r *router) failedOpen() bool { return r.channels == r.transport.spare }

// despiteStore runs do again in memory if the Store fails it and the caller allows.
func (r *router) despiteStore(do func() error) error {
	if r.failedOpen() && r.nearErasure() {
		return errErased // It was erased since the last attempt.
	}
	err := r.despiteDamage(do)
	failed := errors.Is(err, contextmgr.ErrUnavailable) || errors.Is(err, contextmgr.ErrDamaged) || errors.Is(err, contextmgr.ErrNewerFormat)
	if !failed || r.transport.spare == nil || r.failedOpen() {
		return err
	}
	if r.nearErasure() {
		return errors.Join(err, errErased)
	}
	r.report(contextmgr.Event{Kind: EventFailedOpen, Err: err})
	r.channels = r.transport.spare
	return do()
}

// nearErasure reports, without the Store, whether an erasure is known in any
// conversation that the history could lead to.
func (r *router) nearErasure() bool {
	keys := []string{r.prefix, r.at.key}
	for end := r.first + 1; end <= len(r.history); end++ {
		keys = append(keys, r.placeAt(end).key, r.stubAt(end).key)
	}
	return slices.ContainsFunc(keys, r.transport.erased)
}

// despiteDamage runs do again after setting aside each damaged conversation that
// it meets. The request holds the whole history, so only edits are lost.
func (r *router) despiteDamage(do func() error) error {
	tried := map[string]bool{}
	for {
		err := do()
		if !errors.Is(err, contextmgr.ErrDamaged) || r.nearErasure() {
			return err // Starting afresh would forget what to leave out.
		}
		key := r.at.key
		if load, ok := errors.AsType[*engine.LoadError](err); ok {
			key = load.Key // It may be a fork on the way.
		}
		if tried[key] {
			return err
		}
		tried[key] = true
		if err := r.transport.channels.SetAside(r.ctx, key); err != nil {
			return err
		}
		r.transport.report(contextmgr.Event{Kind: EventSetAside, Channel: key, Err: err})
	}
}

// hadErasure is for a request whose conversation has been loaded.
func (r *router) hadErasure() bool { return r.transport.channels.Erased(r.at.key) }
