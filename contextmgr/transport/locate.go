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
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/render"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/strip"
)

// Conversations with no ID form a tree. The root's key is a hash of the first
// message. A history that parts from a conversation goes to a fork of it, whose
// key is a hash of the history up to the first message that differs. Keys follow
// from histories alone, so a restarted process or another replica finds the same
// conversation with no index.
//
// A named conversation is the root of such a tree too, but only unrelated histories
// leave it. Their keys are its own, "~" and the hash.

// place is a conversation's key, and how many messages of the history it hashes.
type place struct {
	key   string
	depth int
}

// locator finds the conversation for one history.
type locator struct {
	channels *engine.Channels
	forks    *forkIndex
	prefix   string // of the keys that are hashed
	history  []contextmgr.Message
	named    bool

	at     place
	root   place
	jumped bool // at was found by the short cut
	first  int  // the history's first message after the system prompt

	tools content.Digest // of an unnamed history's request

	// fitted is the conversation that made the latest view, and onTrial says that it
	// has yet to be stored.
	fitted  *engine.Conversation
	view    render.View
	onTrial bool

	digest, outline hash.Hash
	keys            []string // keys[i] hashes i+1 messages

	outlines []string // likewise, for outlineAt
}

// forkIndex remembers forks, so that a long line of them is not walked from its
// root on every request, and a fork is still found after its client has shortened
// what its key hashes. It is only a short cut.
type forkIndex struct {
	known   recent[string] // keys, by outline
	deepest recent[int]    // by root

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
	l := &locator{channels: t.channels, forks: &t.forks, prefix: scope, history: history, named: id != ""}
	if len(id) > longestID {
		id = fmt.Sprintf("%s…%x", strings.ToValidUTF8(id[:longestID], ""), sha256.Sum256([]byte(id)))
	}
	l.first, l.digest, l.outline = slices.IndexFunc(history, followsPrompt), sha256.New(), sha256.New()
	if l.named {
		l.prefix = scope + "/" + id
		l.root.key = l.prefix
	} else {
		l.root = l.placeAt(l.first + 1)
	}
	l.at = l.root
	deepest, _ := l.forks.deepest.get(l.root.key)
	for depth := min(deepest, len(history)-l.first); depth > l.root.depth; depth-- {
		if key, known := l.forks.known.get(l.outlineAt(depth)); known {
			l.at, l.jumped = place{key, depth}, true
			break
		}
	}
	return l
}

// outlineAt hashes so many messages without the output and call IDs of any but the
// last, since clients rewrite those.
func (l *locator) outlineAt(depth int) string {
	for len(l.outlines) < depth {
		m := l.history[l.first+len(l.outlines)]
		whole := sha256.New()
		whole.Write(l.outline.Sum(nil))
		hashMessage(whole, m)
		l.outlines = append(l.outlines, l.root.key+string(whole.Sum(nil)))

		m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(p contextmgr.Part) bool {
			return p.Kind == contextmgr.PartToolResult || p.Kind == contextmgr.PartMedia && p.CallID != ""
		})
		for i := range m.Parts {
			m.Parts[i].CallID = ""
		}
		hashMessage(l.outline, m)
	}
	return l.outlines[depth-1]
}

// placeAt returns the place for history[:end], less the system prompt.
func (l *locator) placeAt(end int) place {
	depth := end - l.first
	for len(l.keys) < depth {
		hashMessage(l.digest, l.history[l.first+len(l.keys)])
		l.keys = append(l.keys, l.prefix+"~"+shortHash(l.digest.Sum(nil)))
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
			text = strings.TrimSpace(strip.ForKey(text))
		}
		if p.Kind == contextmgr.PartReasoning || p.Kind == contextmgr.PartText && text == "" {
			continue
		}
		if p.Media != nil {
			text = p.Media.Ref
		}
		if p.Kind == contextmgr.PartOpaque && p.Name == content.Reference {
			p.CallID = "" // Stored keys were made without it.
		}
		fmt.Fprintf(digest, " %s %q %q %d:%s", p.Kind, p.CallID, p.Name, len(text), text)
	}
}

// placeAfter returns the place for a history that parts from a conversation after
// so many messages.
func (l *locator) placeAfter(shared int) place {
	if shared < len(l.history) {
		return l.placeAt(shared + 1)
	}
	return l.stubAt(shared)
}

// branch returns the place to go on to, which is l.at if the history belongs there.
// A client may rewrite its history and keep its conversation, unless it has been
// seen to part from it at that message.
func (l *locator) branch(ctx context.Context, d align.Departure) (next place, exists bool, err error) {
	if d.Loses && l.jumped && d.Shared-l.first < l.at.depth {
		return l.root, true, nil
	}
	var partings []int
	if d.Exact < d.Shared {
		partings = append(partings, d.Exact)
	}
	if d.Loses || d.Erased && d.Shared > l.first && d.Shared < len(l.history) {
		partings = append(partings, d.Shared)
	}
	for _, shared := range partings {
		// Where the difference is one that the hash ignores, there is nowhere further
		// to go, and the conversation is rewound instead.
		if next = l.placeAfter(shared); next.depth <= l.at.depth {
			next = l.at
		} else if exists, err = l.exists(ctx, next); exists || err != nil {
			return next, exists, err
		}
	}
	if !d.Loses {
		return l.at, true, nil
	}
	if !d.Closing && !d.Redacts && (!l.named || !d.Related) {
		return next, false, nil
	}
	if d.Shared > l.first && l.stubAt(d.Shared).depth > l.at.depth {
		if stopped, err := l.exists(ctx, l.stubAt(d.Shared)); stopped || err != nil {
			return next, false, err
		}
	}
	return l.at, true, nil
}

// belongs leaves an error of the Store's for descend to meet again.
func (l *locator) belongs(ctx context.Context, d align.Departure) bool {
	next, _, err := l.branch(ctx, d)
	return err == nil && next == l.at
}

// update runs fn on the history's conversation, forking one if need be. Fn must
// start with fitHistory or match, and pass on their [engine.ErrElsewhere].
func (l *locator) update(ctx context.Context, onTrial bool, fn func(*engine.Conversation) error) error {
	update := l.channels.Update
	if l.onTrial = onTrial; onTrial {
		update = l.channels.Try
	}
	// Alone, a request need not look first, which would cost another alignment.
	look := l.forks.occupy(l.root.key, 1) > 1
	defer l.forks.occupy(l.root.key, -1)
	for ; ; look = true {
		if look {
			if err := l.descend(ctx); err != nil {
				return err
			}
		}
		if err := update(ctx, l.at.key, fn); !errors.Is(err, engine.ErrElsewhere) {
			return err
		}
	}
}

// identity is the part of a History that decides where it belongs.
func (l *locator) identity() engine.History {
	return engine.History{Messages: l.history, Parsed: true, Unnamed: !l.named, Tools: l.tools}
}

func (l *locator) fitHistory(ctx context.Context, conv *engine.Conversation, h engine.History) (render.View, error) {
	h.Belongs = func(d align.Departure) bool { return l.belongs(ctx, d) }
	view, err := conv.FitHistory(ctx, h)
	if err == nil {
		l.fitted, l.view = conv, view
	}
	return view, err
}

// match aligns the history again only if the log has changed since it was fitted.
func (l *locator) match(ctx context.Context, conv *engine.Conversation) (align.Departure, error) {
	if conv == l.fitted && conv.Holds(l.view) {
		return align.Departure{Shared: len(l.history)}, nil
	}
	d := conv.Compare(l.identity())
	if !l.belongs(ctx, d) {
		return d, engine.ErrElsewhere
	}
	if d.OtherPrompt || d.Exact < len(l.history) {
		return align.Departure{}, nil // The log holds another request's text.
	}
	return d, nil
}

// descend follows forks with Read, so that it never waits for a summary in a
// conversation that it only passes.
func (l *locator) descend(ctx context.Context) error {
	for {
		var d align.Departure
		if _, err := l.read(ctx, l.at.key, func(conv *engine.Conversation) error {
			d = conv.Compare(l.identity())
			return nil
		}); err != nil {
			return err
		}
		next, exists, err := l.branch(ctx, d)
		if err != nil || next == l.at {
			return err
		}
		if !exists {
			if err := l.fork(ctx, next, d.Shared); err != nil {
				return err
			}
		}
		l.at, l.jumped = next, false
		if next != l.root && next.depth <= len(l.history)-l.first {
			l.forks.known.set(l.outlineAt(next.depth), next.key)
			deepest, _ := l.forks.deepest.get(l.root.key)
			l.forks.deepest.set(l.root.key, max(deepest, next.depth))
		}
	}
}

// fork makes next. If this history once stopped at the shared messages, its reply
// and the suggestions in it are in that stub.
func (l *locator) fork(ctx context.Context, next place, shared int) error {
	parents := []place{l.at}
	if shared > l.first {
		parents = []place{l.stubAt(shared), l.at}
	}
	var child *engine.Conversation
	for _, parent := range parents {
		found, err := l.read(ctx, parent.key, func(conv *engine.Conversation) (err error) {
			child, err = conv.Fork(conv.Compare(l.identity()).Last)
			return err
		})
		if err != nil {
			return err
		}
		if found {
			return l.channels.Try(ctx, next.key, func(conv *engine.Conversation) error { return conv.Adopt(child) })
		}
	}
	return nil
}

func (l *locator) exists(ctx context.Context, at place) (bool, error) {
	return l.read(ctx, at.key, func(*engine.Conversation) error { return nil })
}

func (l *locator) read(ctx context.Context, key string, fn func(*engine.Conversation) error) (found bool, err error) {
	err = l.channels.Read(ctx, key, fn)
	if errors.Is(err, contextmgr.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
