package transport

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"slices"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/align"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/render"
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

// router finds the conversation for one request, and makes its changes there.
type router struct {
	*clientRequest
	channels *engine.Channels
	history  []contextmgr.Message
	first    int // the history's first message after the system prompt
	named    bool
	tools    content.Digest // of an unnamed history's request
	root, at place
	jumped   bool // at was found in the forkIndex

	// fitted is the conversation that made the latest view, and onTrial says that it
	// has yet to be stored.
	fitted  *engine.Conversation
	view    render.View
	onTrial bool

	prefix          string // of the keys that are hashed
	digest, outline hash.Hash
	keys, outlines  []string // keys[i] hashes i+1 messages
}

// forkIndex finds a fork after its client has shortened the output that its key hashes.
// Without it, each such change would start another.
type forkIndex struct {
	known   recent[string] // keys, by outline
	deepest recent[int]    // by root
}

func newRouter(from *clientRequest) *router {
	r := &router{clientRequest: from, channels: from.transport.channels, history: from.request.Messages, named: from.id != "", prefix: from.scope, digest: sha256.New(), outline: sha256.New()}
	if r.first = slices.IndexFunc(r.history, followsPrompt); r.named {
		r.prefix += keyName(r.id)
		r.root.key = r.prefix
	} else {
		sum := sha256.Sum256(readOnly(from.request.Field("tools").Raw()))
		r.root, r.tools = r.placeAt(r.first+1), content.Digest(binary.BigEndian.Uint64(sum[:]))
	}
	r.at = r.root
	forks := &r.transport.forks
	for depth := min(forks.deepest.get(r.root.key), len(r.history)-r.first); depth > r.root.depth && !r.jumped; depth-- {
		if key := forks.known.get(r.outlineAt(depth)); key != "" {
			r.at, r.jumped = place{key, depth}, true
		}
	}
	return r
}

func (r *router) report(event contextmgr.Event) {
	event.Channel = r.at.key
	r.transport.report(event)
}

// outlineAt hashes so many messages without the output and call IDs of any but the
// last, since clients rewrite those.
func (r *router) outlineAt(depth int) string {
	for len(r.outlines) < depth {
		m := r.history[r.first+len(r.outlines)]
		whole := sha256.New()
		whole.Write(r.outline.Sum(nil))
		hashMessage(whole, m)
		r.outlines = append(r.outlines, r.root.key+string(whole.Sum(nil)))

		m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(p contextmgr.Part) bool {
			return p.Kind == contextmgr.PartToolResult || p.Kind == contextmgr.PartMedia && p.CallID != ""
		})
		for i := range m.Parts {
			m.Parts[i].CallID = ""
		}
		hashMessage(r.outline, m)
	}
	return r.outlines[depth-1]
}

// placeAt returns the place for history[:end], less the system prompt.
func (r *router) placeAt(end int) place {
	depth := end - r.first
	for len(r.keys) < depth {
		hashMessage(r.digest, r.history[r.first+len(r.keys)])
		r.keys = append(r.keys, r.prefix+"~"+shortHash(r.digest.Sum(nil)))
	}
	return place{r.keys[depth-1], depth}
}

// stubAt returns the place for a history that stops at end, where the
// conversation that it matches goes on.
func (r *router) stubAt(end int) place {
	at := r.placeAt(end)
	return place{at.key + ".", at.depth + 1}
}

// placeAfter returns the place for a history that parts from a conversation after
// so many messages.
func (r *router) placeAfter(shared int) place {
	if shared < len(r.history) {
		return r.placeAt(shared + 1)
	}
	return r.stubAt(shared)
}

// branch returns the place to go on to, which is r.at if the history belongs there.
// A client may rewrite its history and keep its conversation, unless it has been
// seen to part from it at that message.
func (r *router) branch(d align.Departure) (next place, exists bool, err error) {
	if d.Loses && r.jumped && d.Shared-r.first < r.at.depth {
		return r.root, true, nil
	}
	var partings []int
	if d.Exact < d.Shared {
		partings = append(partings, d.Exact)
	}
	if d.Loses || d.Erased && d.Shared > r.first && d.Shared < len(r.history) {
		partings = append(partings, d.Shared)
	}
	for _, shared := range partings {
		// Where the difference is one that the hash ignores, there is nowhere further
		// to go, and the conversation is rewound instead.
		if next = r.placeAfter(shared); next.depth <= r.at.depth {
			next = r.at
		} else if exists, err = r.exists(next); exists || err != nil {
			return next, exists, err
		}
	}
	if !d.Loses {
		return r.at, true, nil
	}
	if !d.Closing && !d.Redacts && (!r.named || !d.Related) {
		return next, false, nil
	}
	if d.Shared > r.first && r.stubAt(d.Shared).depth > r.at.depth {
		if stopped, err := r.exists(r.stubAt(d.Shared)); stopped || err != nil {
			return next, false, err
		}
	}
	return r.at, true, nil
}

// belongs leaves an error of the Store's for descend to meet again.
func (r *router) belongs(d align.Departure) bool {
	next, _, err := r.branch(d)
	return err == nil && next == r.at
}

// update runs fn on the history's conversation, forking one if need be. Fn must
// start with fitHistory or match, and pass on their [engine.ErrElsewhere]. With onTrial,
// the change is not stored yet.
func (r *router) update(onTrial bool, fn func(*engine.Conversation) error) error {
	r.onTrial = onTrial
	err := r.despiteStore(func() error {
		update := r.channels.Update
		if onTrial {
			update = r.channels.Try
		}
		// Looking first costs another alignment, which is worth it only to avoid a wait.
		for look := r.channels.InUse(r.at.key); ; look = true {
			if look {
				if err := r.descend(true); err != nil {
					return err
				}
			}
			if err := update(r.ctx, r.at.key, fn); !errors.Is(err, engine.ErrElsewhere) {
				return err
			}
		}
	})
	if spare := r.transport.spare; err == nil && !onTrial && spare != nil && !r.failedOpen() {
		// A copy left by an outage would be out of reach of Delete and Erase.
		_ = spare.Delete(r.ctx, r.at.key)
	}
	return err
}

// settle stores what is on trial, unless the provider has refused the credentials.
func (r *router) settle(unauthorised bool) error {
	if !r.onTrial {
		return nil
	}
	ctx := context.WithoutCancel(r.ctx)
	if r.onTrial = false; unauthorised {
		return r.channels.Reject(ctx, r.at.key)
	}
	if err := r.despiteStore(func() error { return r.channels.Flush(ctx, r.at.key) }); err != nil {
		return fmt.Errorf("transport: %w", err)
	}
	return nil
}

// look runs fn on the history's conversation, or the one that it would be forked from.
func (r *router) look(fn func(*engine.Conversation)) error {
	return r.despiteStore(func() error {
		err := r.descend(false)
		if err == nil {
			_, err = r.read(r.at.key, func(conv *engine.Conversation) error { fn(conv); return nil })
		}
		return err
	})
}

// identity is the part of a History that decides where it belongs.
func (r *router) identity() engine.History {
	return engine.History{Messages: r.history, Parsed: true, Unnamed: !r.named, Tools: r.tools}
}

func (r *router) fitHistory(conv *engine.Conversation, h engine.History) (render.View, error) {
	h.Belongs = r.belongs
	view, err := conv.FitHistory(r.ctx, h)
	if err == nil {
		r.fitted, r.view = conv, view
	}
	return view, err
}

// match aligns the history again only if the log has changed since it was fitted.
func (r *router) match(conv *engine.Conversation) (align.Departure, error) {
	if conv == r.fitted && conv.Holds(r.view) {
		return align.Departure{Shared: len(r.history)}, nil
	}
	d := conv.Compare(r.identity())
	if !r.belongs(d) {
		return d, engine.ErrElsewhere
	}
	if d.OtherPrompt || d.Exact < len(r.history) {
		return align.Departure{}, nil // The log holds another request's text.
	}
	return d, nil
}

// descend follows forks with Read, so that it never waits for a summary in a
// conversation that it only passes. It stops short of a new fork, unless it may make one.
func (r *router) descend(mayFork bool) error {
	for {
		var d align.Departure
		if _, err := r.read(r.at.key, func(conv *engine.Conversation) error {
			d = conv.Compare(r.identity())
			return nil
		}); err != nil {
			return err
		}
		next, exists, err := r.branch(d)
		if err != nil || next == r.at || !exists && !mayFork {
			return err
		}
		if !exists {
			if err := r.fork(next, d.Shared); err != nil {
				return err
			}
		}
		r.at, r.jumped = next, false
		if forks := &r.transport.forks; next != r.root && next.depth <= len(r.history)-r.first {
			forks.known.set(r.outlineAt(next.depth), next.key)
			forks.deepest.set(r.root.key, max(forks.deepest.get(r.root.key), next.depth))
		}
	}
}

// fork makes next. If this history once stopped at the shared messages, its reply
// and the suggestions in it are in that stub.
func (r *router) fork(next place, shared int) error {
	parents := []place{r.at}
	if shared > r.first {
		parents = []place{r.stubAt(shared), r.at}
	}
	var child *engine.Conversation
	for _, parent := range parents {
		found, err := r.read(parent.key, func(conv *engine.Conversation) (err error) {
			child, err = conv.Fork(conv.Compare(r.identity()).Last)
			return err
		})
		if err != nil {
			return err
		}
		if found {
			return r.channels.Try(r.ctx, next.key, func(conv *engine.Conversation) error { return conv.Adopt(child) })
		}
	}
	return nil
}

func (r *router) exists(at place) (bool, error) {
	return r.read(at.key, func(*engine.Conversation) error { return nil })
}

func (r *router) read(key string, fn func(*engine.Conversation) error) (found bool, err error) {
	err = r.channels.Read(r.ctx, key, fn)
	if errors.Is(err, contextmgr.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
