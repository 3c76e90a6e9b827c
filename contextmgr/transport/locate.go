package transport

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/link"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/prune"
)

// Conversations with no ID form a tree. The root's key is a hash of the first
// message. A history that parts from a conversation goes to a fork of it, whose
// key is a hash of the history up to the first message that differs. Keys follow
// from histories alone, so a restarted process or another replica finds the same
// conversation with no index.

// place is a conversation's key, and how many messages of the history it hashes.
type place struct {
	key   string
	depth int
}

// locator finds the conversation for one history.
type locator struct {
	channels *contextmgr.Channels
	forks    *forkIndex
	scope    string
	history  []contextmgr.Message
	named    bool

	at    place
	root  string
	first int // the history's first message after the system prompt

	// link is shared with FitHistory, which last ran on fitted.
	link   link.Link
	fitted *contextmgr.Conversation

	digest hash.Hash
	keys   []string // keys[i] hashes i+1 messages
}

// forkIndex remembers forks, so that a long line of them is not walked from its
// root on every request. It is only a short cut.
type forkIndex struct {
	known   recent[bool]
	deepest recent[int] // by root

	// busy counts the requests being fitted, by root.
	mu   sync.Mutex
	busy map[string]int
}

// occupy changes the count of a root's requests, and returns it.
func (x *forkIndex) occupy(root string, change int) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	n := x.busy[root] + change
	if x.busy[root] = n; n == 0 {
		delete(x.busy, root)
	}
	return n
}

func followsPrompt(m contextmgr.Message) bool {
	return m.Role != contextmgr.RoleSystem && m.Role != contextmgr.RoleDeveloper
}

func (t *Transport) newLocator(scope, id string, history []contextmgr.Message) *locator {
	const longestID = 256
	l := &locator{channels: t.channels, forks: &t.forks, scope: scope, history: history, named: id != "", link: link.Link{Parsed: true}}
	if len(id) > longestID {
		id = fmt.Sprintf("%s…%x", strings.ToValidUTF8(id[:longestID], ""), sha256.Sum256([]byte(id)))
	}
	if l.named {
		l.at.key = scope + "/" + id
		return l
	}
	l.first, l.digest = slices.IndexFunc(history, followsPrompt), sha256.New()
	l.at = l.placeAt(l.first + 1)
	l.root = l.at.key
	l.link.Belongs = func(shared int) bool {
		_, branches := l.branch(contextmgr.Match{Shared: shared, Beyond: 1})
		return !branches
	}
	deepest, _ := l.forks.deepest.get(l.root)
	for end := min(l.first+deepest, len(history)); end > l.first+1; end-- {
		if known, _ := l.forks.known.get(l.placeAt(end).key); known {
			l.at = l.placeAt(end)
			break
		}
	}
	return l
}

// placeAt returns the place for history[:end], less the system prompt.
func (l *locator) placeAt(end int) place {
	depth := end - l.first
	for len(l.keys) < depth {
		hashMessage(l.digest, l.history[l.first+len(l.keys)])
		l.keys = append(l.keys, l.scope+"~"+shortHash(l.digest.Sum(nil)))
	}
	return place{l.keys[depth-1], depth}
}

// stubAt returns the place for a history that stops at end, where the
// conversation that it matches goes on.
func (l *locator) stubAt(end int) place {
	at := l.placeAt(end)
	return place{at.key + ".", at.depth + 1}
}

// hashMessage leaves out whatever differs between copies of one message: cache
// markers, tags, suggestions and reasoning.
func hashMessage(digest io.Writer, m contextmgr.Message) {
	fmt.Fprintf(digest, "\n%s", m.Role)
	for _, p := range m.Parts {
		text := markup.TrimTags(p.Text)
		if p.Kind == contextmgr.PartText && m.Role == contextmgr.RoleAssistant {
			text = strings.TrimSpace(new(prune.Suggested).Strip(text))
		}
		if p.Kind == contextmgr.PartReasoning || p.Kind == contextmgr.PartText && text == "" {
			continue
		}
		if p.Media != nil {
			text = p.Media.Ref
		}
		fmt.Fprintf(digest, " %s %q %q %d:%s", p.Kind, p.CallID, p.Name, len(text), text)
	}
}

// branch returns the place to go on to, if the conversation at l.at holds
// something that the history does not.
func (l *locator) branch(match contextmgr.Match) (place, bool) {
	if l.named || match.Beyond == 0 || match.OnlyReply || match.Shared <= l.first {
		return place{}, false
	}
	next := l.stubAt(match.Shared)
	if match.Shared < len(l.history) {
		next = l.placeAt(match.Shared + 1)
	}
	// Where the difference is one that the hash ignores, there is nowhere further
	// to go, and the conversation is rewound instead.
	return next, next.depth > l.at.depth
}

// update runs fn on the history's conversation, forking one if need be. Fn must
// start with fitHistory or match, and pass on their [link.ErrElsewhere].
func (l *locator) update(ctx context.Context, fn func(*contextmgr.Conversation) error) error {
	// Alone, a request need not look first, which would cost another alignment.
	look := l.forks.occupy(l.root, 1) > 1
	defer l.forks.occupy(l.root, -1)
	for ; ; look = true {
		if look {
			if err := l.descend(ctx); err != nil {
				return err
			}
		}
		if err := l.channels.Update(ctx, l.at.key, fn); !errors.Is(err, link.ErrElsewhere) {
			return err
		}
	}
}

func (l *locator) fitHistory(ctx context.Context, conv *contextmgr.Conversation, h contextmgr.History) (contextmgr.View, error) {
	l.fitted = conv
	return conv.FitHistory(link.With(ctx, &l.link), h)
}

// match aligns the history again only if the log has changed since it was fitted.
func (l *locator) match(conv *contextmgr.Conversation) (contextmgr.Match, error) {
	if conv == l.fitted && l.link.Unchanged != nil && l.link.Unchanged() {
		return contextmgr.Match{Shared: len(l.history)}, nil
	}
	match := conv.Match(l.history)
	if _, branches := l.branch(match); branches {
		return match, link.ErrElsewhere
	}
	return match, nil
}

// descend follows forks with Read, so that it never waits for a summary in a
// conversation that it only passes.
func (l *locator) descend(ctx context.Context) error {
	for !l.named {
		var match contextmgr.Match
		_, err := l.read(ctx, l.at.key, func(conv *contextmgr.Conversation) error {
			match = conv.Match(l.history)
			return nil
		})
		next, branches := l.branch(match)
		if err != nil || !branches {
			return err
		}
		if err := l.fork(ctx, next, match.Shared); err != nil {
			return err
		}
		l.at = next
		l.forks.known.set(next.key, true)
		deepest, _ := l.forks.deepest.get(l.root)
		l.forks.deepest.set(l.root, max(deepest, next.depth))
	}
	return nil
}

// fork makes sure that next exists. If this history once stopped at the shared
// messages, its reply and the suggestions in it are in that stub.
func (l *locator) fork(ctx context.Context, next place, shared int) error {
	exists, err := l.read(ctx, next.key, func(*contextmgr.Conversation) error { return nil })
	if exists || err != nil {
		return err
	}
	var child *contextmgr.Conversation
	for _, parent := range []place{l.stubAt(shared), l.at} {
		found, err := l.read(ctx, parent.key, func(conv *contextmgr.Conversation) (err error) {
			child, err = conv.Fork(conv.Match(l.history).Last)
			return err
		})
		if err != nil {
			return err
		}
		if found {
			if err := l.channels.Put(ctx, next.key, child); !errors.Is(err, contextmgr.ErrConflict) {
				return err
			}
			break
		}
	}
	return nil
}

func (l *locator) read(ctx context.Context, key string, fn func(*contextmgr.Conversation) error) (found bool, err error) {
	err = l.channels.Read(ctx, key, fn)
	if errors.Is(err, contextmgr.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
