package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/link"
	"github.com/winnow/winnow/internal/provider/apis"
)

// Keys returns the keys, in [Transport.Channels], of the conversation that was
// given this ID by [WithConversation] or [ConversationHeader], and then those of its
// branches. If there are none, the error is [contextmgr.ErrNotFound].
//
// Whose says which account and upstream are meant: it has the URL and credentials
// of the conversation's requests, and is not sent. Nil means all that use the ID.
func (t *Transport) Keys(ctx context.Context, id string, whose *http.Request) ([]string, error) {
	if id == "" {
		return nil, errors.New("transport: the conversation's ID is empty")
	}
	var wanted string
	if whose != nil {
		if whose.URL == nil {
			return nil, errors.New("transport: the request that names the account has no URL")
		}
		route, ok := apis.Route(whose.URL)
		if !ok {
			return nil, fmt.Errorf("transport: %q is not where a reply is asked for", whose.URL.Path)
		}
		wanted = t.scope(whose, route.Provider.Traits().Name)
	}
	name := t.newLocator("", id, nil).root.key // "/" and the ID, as a key holds it
	var keys []string
	for _, channels := range t.allChannels() {
		all, err := channels.Keys(ctx)
		if err != nil {
			return nil, err
		}
		for _, key := range all {
			if scope := scopeOf(key); (whose == nil || scope == wanted) && (key == scope+name || link.Trunk(key) == scope+name) {
				keys = append(keys, key)
			}
		}
	}
	if keys == nil {
		return nil, fmt.Errorf("transport: the conversation %.80q: %w", id, contextmgr.ErrNotFound)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// Delete deletes the conversation with this ID, and its branches. The arguments and
// errors are those of [Transport.Keys], but whose may be nil only if Config.Account
// is not set and the ID is in use at just one account and upstream.
func (t *Transport) Delete(ctx context.Context, id string, whose *http.Request) error {
	return t.eachBranch(ctx, id, whose, func(channels *contextmgr.Channels, key string) error { return channels.Delete(ctx, key) })
}

// Erase erases the messages that match from the conversation with this ID and from
// its branches, and returns how many there were. They stay out of later requests
// whose history still holds them. A branch that is too damaged to read is deleted.
// Whose is as for [Transport.Delete].
func (t *Transport) Erase(ctx context.Context, id string, whose *http.Request, match func(contextmgr.Message) bool) (erased int, err error) {
	if match == nil {
		return 0, errors.New("transport: Erase needs a function that matches messages; Delete takes them all")
	}
	err = t.eachBranch(ctx, id, whose, func(channels *contextmgr.Channels, key string) error {
		var found []contextmgr.ID
		// Update alone would create the conversation.
		err := channels.Read(ctx, key, func(*contextmgr.Conversation) error { return nil })
		if err == nil {
			err = channels.Update(ctx, key, func(conv *contextmgr.Conversation) error {
				found = conv.Find(match)
				return conv.Erase(found...)
			})
		}
		switch {
		case errors.Is(err, contextmgr.ErrDamaged):
			return channels.Delete(ctx, key)
		case errors.Is(err, contextmgr.ErrNotFound):
			return nil
		case err == nil:
			erased += len(found)
		}
		return err
	})
	return erased, err
}

// eachBranch goes on after a failure.
func (t *Transport) eachBranch(ctx context.Context, id string, whose *http.Request, do func(*contextmgr.Channels, string) error) error {
	if whose == nil && t.cfg.Account != nil {
		return fmt.Errorf("transport: Config.Account is set, so a request must say whose conversation %.80q is", id)
	}
	keys, err := t.Keys(ctx, id, whose)
	if err != nil {
		return err
	}
	if scopeOf(keys[0]) != scopeOf(keys[len(keys)-1]) {
		return fmt.Errorf("transport: several accounts or upstreams have a conversation %.80q, so a request must say whose is meant", id)
	}
	for _, key := range keys {
		for _, channels := range t.allChannels() {
			err = errors.Join(err, do(channels, key))
		}
	}
	return err
}

func scopeOf(namedKey string) string {
	scope, _, _ := strings.Cut(namedKey, "/")
	return scope
}

// allChannels includes what an outage has left in memory, and a Store that observing does not use.
func (t *Transport) allChannels() []*contextmgr.Channels {
	return slices.DeleteFunc([]*contextmgr.Channels{t.channels, t.spare, t.stored}, func(c *contextmgr.Channels) bool { return c == nil })
}
