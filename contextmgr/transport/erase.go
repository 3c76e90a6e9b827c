package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/provider/apis"
)

var errErased = errors.New("transport: the request may hold erased text, so it cannot go as it is")

// erased reports whether this process knows of an erasure under a key, done or asked for.
func (t *Transport) erased(key string) bool {
	_, failed := t.failedErasures.Load(key)
	_, failedForAll := t.failedErasures.Load(strings.TrimPrefix(key, scopeOf(key)))
	return failed || failedForAll || t.channels.Erased(key)
}

// mayHoldErased reports whether a request that is not fitted belongs to a conversation
// that has had an erasure. Reading that finds those from before a restart. If it cannot be
// read, what is known decides.
func (r *clientRequest) mayHoldErased() bool {
	if slices.ContainsFunc(r.request.Messages, followsPrompt) {
		if router := newRouter(r); router.descend(false) != nil && router.nearErasure() || router.hadErasure() {
			return true
		}
	}
	if r.id == "" {
		return false
	}
	key := r.scope + keyName(r.id)
	_ = r.transport.channels.Read(r.ctx, key, func(*engine.Conversation) error { return nil })
	return r.transport.erased(key)
}

// Keys returns the keys, in [Transport.Channels], of the conversation that was
// given this ID by [WithConversation] or [ConversationHeader], and then those of its
// branches. If there are none, the error is [contextmgr.ErrNotFound].
//
// Whose says which account and upstream are meant: it has the URL and credentials
// of the conversation's requests, and is not sent. Nil means all that use the ID.
// Unless Config.Account is set, the keys of the copies that earlier credentials left
// come last.
//
// Those are found from the credentials of the latest request. A copy counts if the next one began
// with a reply that it got, and holds all that it holds. The trail breaks where the client changed
// earlier messages, other than by shortening tool output, or where one token lasted 1,000 requests.
// An ID that ends in ~ and 20 letters or digits may be taken for a branch.
func (t *Transport) Keys(ctx context.Context, id string, whose *http.Request) ([]string, error) {
	if id == "" {
		return nil, errors.New("transport: the conversation's ID is empty")
	}
	wanted, err := t.scopeOfRequest(whose)
	if err != nil {
		return nil, err
	}
	name := keyName(id)
	var keys []string
	for _, channels := range t.erasable {
		all, err := channels.Keys(ctx)
		if err != nil {
			return nil, err
		}
		for _, key := range all {
			if trunk := scopeOf(key) + name; key == trunk || engine.Trunk(key) == trunk {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	if keys = slices.Compact(keys); whose != nil {
		keys, err = t.lineage(ctx, wanted, keys)
	}
	if err == nil && len(keys) == 0 {
		return nil, fmt.Errorf("transport: the conversation %.80q: %w", id, contextmgr.ErrNotFound)
	}
	return keys, err
}

// scopeOfRequest returns "" for nil.
func (t *Transport) scopeOfRequest(whose *http.Request) (string, error) {
	if whose == nil {
		return "", nil
	}
	if whose.URL == nil {
		return "", errors.New("transport: the request that names the account has no URL")
	}
	route, ok := apis.Route(whose.URL)
	if !ok {
		return "", fmt.Errorf("transport: %q is not where a reply is asked for", whose.URL.Path)
	}
	return t.scope(whose, route.Provider.Traits().Name), nil
}

// lineage returns those of the keys that are in a scope, and then in each scope that it
// took over from. It never looks forward, since many may go on from one opening.
func (t *Transport) lineage(ctx context.Context, scope string, keys []string) ([]string, error) {
	within := func(scope string) []string {
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return scopeOf(key) != scope })
	}
	found := within(scope)
	for i := 0; i < len(found) && t.cfg.Account == nil; i++ {
		for _, earlier := range keys {
			for _, channels := range t.erasable {
				if slices.Contains(found, earlier) {
					break
				}
				if continues, err := channels.Continues(ctx, found[i], earlier); continues {
					found = append(found, within(scopeOf(earlier))...)
				} else if errors.Is(err, contextmgr.ErrUnavailable) || ctx.Err() != nil {
					return nil, cmp.Or(err, ctx.Err())
				}
			}
		}
	}
	return found, nil
}

// Delete deletes the conversation with this ID, and its branches. The arguments and
// errors are those of [Transport.Keys], but whose may be nil only if Config.Account
// is not set and all that use the ID are one conversation and its copies.
func (t *Transport) Delete(ctx context.Context, id string, whose *http.Request) error {
	return t.eachBranch(ctx, id, whose, func(channels *engine.Channels, key string) error { return channels.Delete(ctx, key) })
}

// Erase erases the messages that match from the conversation with this ID and from
// its branches, and returns how many there were. They stay out of later requests
// whose history still holds them. A branch that is too damaged to read is deleted.
// Whose is as for [Transport.Delete].
func (t *Transport) Erase(ctx context.Context, id string, whose *http.Request, match func(contextmgr.Message) bool) (erased int, err error) {
	if match == nil {
		return 0, errors.New("transport: Erase needs a function that matches messages; Delete takes them all")
	}
	err = t.eachBranch(ctx, id, whose, func(channels *engine.Channels, key string) error {
		if channels == t.spare {
			return t.storeSpare(ctx, key)
		}
		n, err := channels.EraseFound(ctx, key, func(conv *engine.Conversation) []contextmgr.ID { return conv.Find(match) })
		erased += n
		return err
	})
	if errors.Is(err, contextmgr.ErrUnavailable) || errors.Is(err, contextmgr.ErrNewerFormat) || err != nil && ctx.Err() != nil {
		scope, _ := t.scopeOfRequest(whose) // A bad one fails before the Store is asked.
		t.failedErasures.Store(scope+keyName(id), true)
	}
	return erased, err
}

// storeSpare moves what was said during an outage into the Store. An erasure in
// memory alone would end with the outage.
func (t *Transport) storeSpare(ctx context.Context, key string) error {
	var said []contextmgr.Message
	err := t.spare.Read(ctx, key, func(conv *engine.Conversation) error {
		for _, id := range conv.Find(func(contextmgr.Message) bool { return true }) {
			m, _ := conv.Message(id)
			said = append(said, m)
		}
		return nil
	})
	if errors.Is(err, contextmgr.ErrNotFound) {
		return nil
	}
	if err == nil {
		err = t.channels.Update(ctx, key, func(conv *engine.Conversation) error {
			_, err := conv.Add(said[conv.Compare(engine.History{Messages: said}).Shared:]...)
			return err
		})
	}
	if err != nil && !errors.Is(err, contextmgr.ErrDamaged) {
		return err
	}
	return t.spare.Delete(ctx, key)
}

// eachBranch goes on after a failure, to the end of that copy's branches.
func (t *Transport) eachBranch(ctx context.Context, id string, whose *http.Request, do func(*engine.Channels, string) error) error {
	if whose == nil && t.cfg.Account != nil {
		return fmt.Errorf("transport: Config.Account is set, so a request must say whose conversation %.80q is", id)
	}
	keys, err := t.Keys(ctx, id, whose)
	if err != nil {
		return err
	}
	whole := whose != nil
	for i := 0; i < len(keys) && !whole; i++ {
		copies, err := t.lineage(ctx, scopeOf(keys[i]), keys)
		if err != nil {
			return err
		}
		if whole = len(copies) == len(keys); whole {
			keys = copies
		}
	}
	if !whole {
		return fmt.Errorf("transport: several accounts or upstreams have a conversation %.80q, so a request must say whose is meant", id)
	}
	// The oldest copies go first, since only a newer one leads to them.
	var scope string
	for _, key := range slices.Backward(keys) {
		if err != nil && scopeOf(key) != scope {
			break
		}
		scope = scopeOf(key)
		for _, channels := range t.erasable {
			err = errors.Join(err, do(channels, key))
		}
	}
	return err
}
