package contextmgr_test

import (
	"context"
	"go/build"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/history"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
)

func TestPromiseFits(t *testing.T) { forEachFit(t, 1, checkFits) }

func checkFits(tr *trial, f fitting) {
	t, cfg := tr.t, tr.cfg
	if f.err == nil {
		size := cfg.Tokenizer.(byteCounter).request(cfg.ToolTokens, f.view.Messages)
		require.Equal(t, size, f.view.Tokens)
		require.LessOrEqual(t, size, cfg.Budget-cfg.ReplyTokens)
		require.True(t, cfg.MaxMessages == 0 || len(f.view.Messages) <= cfg.MaxMessages, "over the cap")
		return
	}
	var tooBig *cm.BudgetError
	require.ErrorAs(t, f.err, &tooBig)
	require.Greater(t, tooBig.Need, tooBig.Limit)
	require.NotEmpty(t, tooBig.Largest)
	tokens, messages := protectedMinimum(cfg, tr.history)
	require.True(t, tokens > cfg.Budget-cfg.ReplyTokens || cfg.MaxMessages > 0 && messages > cfg.MaxMessages,
		"%d tokens in %d messages would do, but: %v", tokens, messages, f.err)
	require.LessOrEqual(t, len(tr.conv.Edits()), f.edits, "a failed Fit made an edit")
	if tr.way == byAdding {
		require.Equal(t, f.before, tr.conv.Peek(), "a failed Fit changed the view")
	}
}

func TestPromiseValid(t *testing.T) { forEachFit(t, 2, checkValid) }

func checkValid(tr *trial, f fitting) {
	if f.err != nil {
		return
	}
	t, shown := tr.t, byNative(f.view.Messages)
	require.NoError(t, whyRefused(f.view.Messages))
	var order []string
	for _, step := range stepsOf(tr.history) {
		_, stays := shown[step[0].Native]
		for _, original := range step {
			m, ok := shown[original.Native]
			require.Equal(t, stays, ok, "the step of %s was split", original.Native)
			if !ok {
				continue
			}
			order = append(order, m.Native)
			require.Equal(t, original.Role, m.Role)
			require.True(t, m.Edited || reflect.DeepEqual(original.Parts, m.Parts), "%v changed but is not Edited", m.ID)
			for i, p := range original.Parts {
				require.True(t, !isFixed(p) || slices.Contains(m.Parts, p), "part %d of %v was altered", i, m.ID)
				require.True(t, p.Kind != cm.PartReasoning || m.Parts[i] == p, "the reasoning of %v moved", m.ID)
			}
		}
	}
	for _, m := range f.view.Messages {
		if m.ID != 0 {
			require.NotEmpty(t, order, "%v is not in the history", m.ID)
			require.Equal(t, order[0], m.Native)
			order = order[1:]
		}
	}
}

func TestPromiseProtected(t *testing.T) { forEachFit(t, 3, checkProtected) }

func checkProtected(tr *trial, f fitting) {
	if f.err != nil {
		return
	}
	shown, request, steps := byNative(f.view.Messages), currentRequest(tr.history), stepsOf(tr.history)
	for _, m := range tr.history {
		if m.Pinned || isInstruction(m) || m.Native == request.Native && !tr.cfg.ClipRequest {
			require.True(tr.t, isVerbatim(m, shown[m.Native]), "%s is protected", m.Native)
		}
	}
	for _, m := range append(steps[len(steps)-1], request) {
		require.Contains(tr.t, shown, m.Native)
	}
}

func TestPromisesHoldWithOptions(t *testing.T) {
	for name, stream := range map[string]uint64{"BackgroundSummaries": backgroundStream, "MaxHidden": retentionStream} {
		t.Run(name, func(t *testing.T) {
			forEachFit(t, stream, func(tr *trial, f fitting) {
				checkFits(tr, f)
				checkValid(tr, f)
				checkProtected(tr, f)
			})
		})
	}
}

// A short message may go only once the user's words outgrow their allowance, or
// when nothing else is left to hide.
func TestPromiseProtectedKeepsShortUserMessages(t *testing.T) {
	forEachFit(t, 10, func(tr *trial, f fitting) {
		const shortBytes, tagBytes = 200, 40
		r, said := tr.cfg.Tokenizer.(byteCounter), 0
		short := map[string]bool{}
		for _, m := range tr.history {
			if m.Role == cm.RoleUser && !isResult(m) {
				said += r.CountMessage(m) + tagBytes/r.bytesPerToken
				short[m.Native] = len(m.Text()) <= shortBytes
			}
		}
		minimum, _ := protectedMinimum(tr.cfg, tr.history)
		if f.err != nil || tr.cfg.MaxMessages > 0 || said > (tr.cfg.Budget-tr.cfg.ReplyTokens-minimum)/5 {
			return
		}
		for _, a := range tr.conv.Archive() {
			now := slices.ContainsFunc(f.view.Edits, func(e cm.Edit) bool { return e.Number == a.Edit })
			require.False(tr.t, now && short[a.Message.Native], "%v was lost to a %s", a.Message.ID, a.Kind)
		}
	})
}

func TestPromiseRecoverable(t *testing.T) {
	forEachFit(t, 4, func(tr *trial, f fitting) {
		if f.err != nil {
			return
		}
		t, shown := tr.t, byNative(f.view.Messages)
		edits, archived := map[int]cm.Edit{}, map[string]cm.Archived{}
		for _, e := range tr.conv.Edits() {
			edits[e.Number] = e
		}
		for _, a := range tr.conv.Archive() {
			archived[a.Message.Native] = a
			require.True(t, slices.Contains(edits[a.Edit].Messages, a.Message.ID), "edit %d does not name %v", a.Edit, a.Message.ID)
			require.NotEmpty(t, edits[a.Edit].Reason)
		}
		for _, m := range tr.history {
			a, changed := archived[m.Native]
			require.NotEqual(t, changed, isVerbatim(m, shown[m.Native]), "%s must be either whole or archived", m.Native)
			original, _ := tr.conv.Message(max(a.Message.ID, shown[m.Native].ID))
			require.True(t, isVerbatim(m, original), "the original of %s is lost", m.Native)
		}
		if len(f.view.Edits) == 0 {
			return
		}
		if tr.way == byAdding {
			saved := 0
			for _, e := range f.view.Edits {
				saved += e.Saved
			}
			require.Equal(t, f.before.Tokens-f.view.Tokens, saved, "what %+v say they saved", f.view.Edits)
		}
		if !tr.oneIn(4) {
			return
		}
		fork, err := tr.conv.Fork(compare(tr.conv, tr.history).Last)
		require.NoError(t, err)
		for _, e := range slices.Backward(fork.Edits()) {
			if e.Kind != cm.EditRestore {
				require.NoError(t, fork.Undo(e.Number))
			}
		}
		restored := fork.Peek().Messages
		shown = byNative(restored)
		for _, m := range tr.history {
			require.True(t, isVerbatim(m, shown[m.Native]), "%s is not back after undoing everything", m.Native)
		}
		require.False(t, slices.ContainsFunc(restored[1:], func(m cm.Message) bool { return m.ID == 0 }), "a stand-in outlived its edit:%s", outline(restored))
	})
}

func TestPromiseStable(t *testing.T) {
	forEachFit(t, 5, func(tr *trial, f fitting) {
		if f.err != nil {
			return
		}
		messages := f.view.Messages
		// Recalled text goes into the new message, so it excuses nothing.
		edited := slices.ContainsFunc(f.view.Edits, func(e cm.Edit) bool { return e.Kind != cm.EditRecall })
		if tr.previous != nil && !edited {
			require.GreaterOrEqual(tr.t, len(messages), len(tr.previous))
			require.Equal(tr.t, tr.previous, messages[:len(tr.previous)], "the start changed with no edit")
		}
		tagged := map[int]bool{}
		for _, m := range messages {
			for _, p := range m.Parts {
				for _, match := range tagID.FindAllStringSubmatch(tagLines.FindString(p.Text), -1) {
					id, _ := strconv.Atoi(match[1])
					require.False(tr.t, tagged[id], "message %d is tagged twice", id)
					tagged[id] = true
				}
			}
		}
	})
}

func TestPromiseSettles(t *testing.T) {
	forEachFit(t, 6, func(tr *trial, f fitting) {
		t, summaries, edits := tr.t, tr.summaries, tr.conv.Edits()
		again := tr.fit()
		require.Equal(t, f.err, again.err)
		require.Equal(t, f.view.Messages, again.view.Messages, "fitted again")
		require.Empty(t, again.view.Edits)
		if f.err == nil {
			own, err := tr.conv.FitHistory(t.Context(), cm.History{Messages: f.view.Messages})
			require.NoError(t, err)
			require.Equal(t, f.view.Messages, own.Messages, "given its own output")
		}
		require.Equal(t, summaries, tr.summaries, "calls of the Compressor")
		require.Equal(t, edits, tr.conv.Edits())
	})
}

func TestPromiseNoPromotion(t *testing.T) {
	forEachFit(t, 7, func(tr *trial, f fitting) {
		for _, m := range f.view.Messages {
			if m.Role != cm.RoleUser && !isResult(m) {
				require.NotContains(tr.t, m.Text(), untrustedMark, "%v has the role %s", m.ID, m.Role)
			}
		}
		for _, e := range tr.events {
			require.NotContains(tr.t, e.Detail, "planted", "a directive outside a reply acted")
		}
		tr.events = nil
	})
}

// A lock held during a callback would deadlock this test.
func TestPromiseQuiet(t *testing.T) {
	forEachFit(t, 8, func(tr *trial, _ fitting) {
		goroutines := runtime.NumGoroutine()
		tr.onCallback = func() {
			require.LessOrEqual(tr.t, runtime.NumGoroutine(), goroutines)
			(*engine.Conversation)(tr.conv).UpdateTransport(func(kept *history.Transport) { kept.Model = "yes" })
			tr.conv.Pending()
		}
	})
}

func TestPromiseQuietSharesNothingBetweenConversations(t *testing.T) {
	for seed := range uint64(4) {
		var runs [2][]cm.View
		for i := range runs {
			newTrial(t, seed, 9).play(func(_ *trial, f fitting) { runs[i] = append(runs[i], f.view) })
		}
		require.Equal(t, runs[0], runs[1], "seed %d", seed)
	}
}

func TestPromiseQuietImportsNoWayOut(t *testing.T) {
	const module = "github.com/winnow/winnow/"
	dirs := []string{"../contextmgr", "../prune", "../summarize"}
	for i := 0; i < len(dirs); i++ {
		dir := dirs[i]
		pkg, err := build.ImportDir(dir, 0)
		require.NoError(t, err)
		for _, path := range pkg.Imports {
			if own, ok := strings.CutPrefix(path, module); ok && !slices.Contains(dirs, "../"+own) {
				dirs = append(dirs, "../"+own)
			}
			root, _, _ := strings.Cut(path, "/")
			require.NotContains(t, []string{"net", "os", "log", "syscall"}, root, "%s imports %s", pkg.Name, path)
		}
	}
}

// watchCallbacks makes every hook of the Config report to the trial.
func (tr *trial) watchCallbacks() {
	tr.cfg.OnEvent = func(e cm.Event) { tr.events = append(tr.events, e); tr.onCallback() }
	tr.cfg.Approve = func(cm.Suggestion, cm.Message) bool { tr.onCallback(); return !tr.oneIn(10) }
	tr.cfg.Pin = func(cm.Message) bool { tr.onCallback(); return false }
	if tr.cfg.Pruner != nil {
		tr.cfg.Pruner = watchedPruner{tr.cfg.Pruner, tr}
	}
	if inner := tr.cfg.Compressor; inner != nil {
		tr.cfg.Compressor = cm.CompressorFunc(func(ctx context.Context, span cm.Span) (cm.Summary, error) {
			tr.summaries++
			tr.onCallback()
			return inner.Compress(ctx, span)
		})
	}
}

type watchedPruner struct {
	cm.Pruner
	tr *trial
}

func (p watchedPruner) Propose(reply string, visible []cm.Message) cm.Proposal {
	p.tr.onCallback()
	return p.Pruner.Propose(reply, visible)
}
