package contextmgr_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

// wayIn is how a caller gives a Conversation its messages.
type wayIn int

const (
	byAdding wayIn = iota
	byRawHistory
	byStrippedHistory
	byOwnOutput
)

// The seeds that play with settings which the other promises rule out.
const (
	backgroundStream = 100 + iota
	retentionStream
)

// trial is one seeded conversation with everything that can happen to it.
type trial struct {
	*world
	t    *testing.T
	way  wayIn
	cfg  cm.Config
	conv *cm.Conversation

	// history is what was said, without markup. held is the caller's own copy.
	history, held []cm.Message

	// previous is the last view, unless the caller has since changed the past.
	previous []cm.Message

	// forward rules out rewinds, which cannot bring back what was erased.
	forward bool

	// onCallback runs whenever the Conversation calls the caller's code.
	onCallback func()
	summaries  int
	events     []cm.Event
}

// fitting is one call of Fit or FitHistory.
type fitting struct {
	view cm.View
	err  error

	// before is the view as it stood, and edits the number made so far.
	before cm.View
	edits  int
}

// forEachFit plays conversations and calls check after every request. Each
// promise has seeds of its own; WINNOW_SEEDS sets how many.
func forEachFit(t *testing.T, stream uint64, check func(*trial, fitting)) {
	seeds, err := strconv.Atoi(os.Getenv("WINNOW_SEEDS"))
	if err != nil {
		if seeds = 24; testing.Short() {
			seeds = 3
		}
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newTrial(t, seed, stream).play(check) })
	}
}

func newTrial(t *testing.T, seed, stream uint64) *trial {
	w := &world{Rand: rand.New(rand.NewPCG(seed, stream))}
	w.resultsInUser = w.oneIn(2)
	tr := &trial{world: w, t: t, way: wayIn(seed % 4), cfg: w.config(), onCallback: func() {}}
	tr.watchCallbacks()
	if stream == backgroundStream {
		tr.cfg.BackgroundSummaries, tr.cfg.Compressor, tr.cfg.OnEvent = true, fixedCompressor("Gist."), nil
	}
	if stream == retentionStream {
		tr.cfg.MaxHidden, tr.forward = 1+w.IntN(12), true
	}
	var err error
	tr.conv, err = cm.New(tr.cfg)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("way %d, %+v\nhistory:%s\nview:%s", tr.way, tr.cfg, outline(tr.history), outline(tr.conv.Peek().Messages))
		}
	})
	return tr
}

func (tr *trial) play(check func(*trial, fitting)) {
	for range tr.IntN(3) {
		tr.add(tr.instruction())
	}
	tr.add(tr.request())
	for range 30 {
		f := tr.fit()
		check(tr, f)
		tr.previous = f.view.Messages
		if tr.way == byOwnOutput && f.err == nil {
			tr.held = slices.Clone(f.view.Messages)
		}
		if tr.oneIn(4) {
			tr.meddle()
		}
		calls := oneOf(tr.world, 0, 0, 1, 1, 3)
		tr.addReply(tr.reply(calls))
		tr.add(tr.results(calls)...)
		if tr.oneIn(30) {
			tr.add(tr.instruction())
		}
		if calls == 0 || tr.oneIn(8) {
			tr.add(tr.request())
		}
	}
}

func (tr *trial) add(messages ...cm.Message) {
	tr.history, tr.held = append(tr.history, messages...), append(tr.held, messages...)
	if tr.way == byAdding && len(messages) > 0 {
		_, err := tr.conv.Add(messages...)
		require.NoError(tr.t, err)
	}
}

func (tr *trial) addReply(clean cm.Message) {
	raw := clean
	raw.Parts = slices.Clone(clean.Parts)
	text := slices.IndexFunc(raw.Parts, func(p cm.Part) bool { return p.Kind == cm.PartText && !p.Sealed })
	if tr.cfg.Pruner != nil && text >= 0 && tr.oneIn(3) {
		raw.Parts[text].Text += tr.directive(len(tr.history))
	}
	tr.history = append(tr.history, clean)
	if tr.way == byRawHistory {
		tr.held = append(tr.held, raw)
		return
	}
	tr.held = append(tr.held, clean)
	_, err := tr.conv.AddReply(raw)
	require.NoError(tr.t, err)
}

func (tr *trial) fit() fitting {
	f := fitting{before: tr.conv.Peek(), edits: len(tr.conv.Edits())}
	if tr.way == byAdding {
		f.view, f.err = tr.conv.Fit(tr.t.Context())
	} else {
		f.view, f.err = tr.conv.FitHistory(tr.t.Context(), cm.History{Messages: tr.held})
	}
	require.NoError(tr.t, tr.conv.WaitSummary(tr.t.Context()))
	return f
}

// meddle does one of the things that a caller may do between requests. Some are
// refused, such as a second undo, and that must do no harm either.
func (tr *trial) meddle() {
	edits, archive := tr.conv.Edits(), tr.conv.Archive()
	switch choice := tr.IntN(11); {
	case choice == 0 && len(edits) > 0:
		_ = tr.conv.Undo(oneOf(tr.world, edits...).Number)
	case choice == 1 && len(archive) > 0:
		if err := tr.conv.Restore(oneOf(tr.world, archive...).Message.ID); err != nil {
			require.ErrorIs(tr.t, err, cm.ErrNoRoom)
		}
	case choice == 2:
		for _, s := range tr.conv.Pending() {
			_ = oneOf(tr.world, tr.conv.Approve, tr.conv.Approve, tr.conv.Reject)(s.Message)
		}
		return
	case choice == 3 && tr.way != byOwnOutput && !tr.forward:
		tr.rewind()
	case choice == 4 && len(archive) > 0:
		m := oneOf(tr.world, archive...).Message
		require.NoError(tr.t, tr.conv.Pin(m.ID))
		tr.history[slices.IndexFunc(tr.history, func(h cm.Message) bool { return h.Native == m.Native })].Pinned = true
	case choice == 5:
		settings := tr.conv.Settings()
		settings.Budget = max(200, settings.Budget*oneOf(tr.world, 1, 3, 8)/4)
		tr.cfg.Budget = settings.Budget
		require.NoError(tr.t, tr.conv.SetSettings(settings))
	case choice == 6 && tr.way != byAdding && isInstruction(tr.history[0]):
		tr.history[0] = tr.instruction()
		tr.held[0] = tr.history[0]
	case choice == 7 && tr.way != byAdding:
		tr.discardReply()
	default:
		tr.reload()
		return
	}
	tr.previous = nil
}

// discardReply has a reply heard that the caller's history will never hold.
func (tr *trial) discardReply() {
	tr.fit()
	if tr.cfg.Pruner != nil {
		_, err := tr.conv.AddReply(cm.Assistant("Discarded." + tr.directive(len(tr.history))))
		require.NoError(tr.t, err)
		tr.fit()
	}
}

// rewind goes back to an earlier request, and may put another in its place.
func (tr *trial) rewind() {
	request := currentRequest(tr.history[:1+tr.IntN(len(tr.history))])
	at := slices.IndexFunc(tr.history, func(m cm.Message) bool { return m.Native == request.Native })
	if at < 0 {
		return
	}
	edited := tr.oneIn(2)
	if !edited {
		at++
	}
	tr.history, tr.held = tr.history[:at], tr.held[:at]
	if tr.way == byAdding {
		require.NoError(tr.t, tr.conv.Rewind(compare(tr.conv, tr.history).Last))
	}
	if edited {
		tr.add(tr.request())
	}
	if tr.way != byAdding {
		tr.fit()
	}
}

func (tr *trial) reload() {
	saved, err := tr.conv.Save()
	require.NoError(tr.t, err)
	loaded, err := cm.Load(tr.cfg, saved)
	require.NoError(tr.t, err)
	require.Equal(tr.t, tr.conv.Peek(), loaded.Peek(), "the view after Load")
	require.Equal(tr.t, fmt.Sprint(tr.conv.Edits()), fmt.Sprint(loaded.Edits()), "the edits after Load")
	require.Equal(tr.t, tr.conv.Pending(), loaded.Pending(), "the pending suggestions after Load")
	tr.conv = loaded
}
