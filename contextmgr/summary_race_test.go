package contextmgr_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/summarize"
)

// stalledScene is due a summary, which waits for release whatever its context says.
type stalledScene struct {
	*scene
	release chan struct{}
	calls   atomic.Int32
}

func newStalledScene(t *testing.T) *stalledScene {
	s := &stalledScene{release: make(chan struct{})}
	s.scene = newScene(t, cm.Config{
		Budget:  2000,
		OnEvent: func(cm.Event) {},
		Compressor: cm.CompressorFunc(func(context.Context, cm.Span) (cm.Summary, error) {
			s.calls.Add(1)
			<-s.release
			return cm.Summary{Text: "Late gist."}, nil
		}),
	}, cm.User("Go."))
	s.talk(13)
	return s
}

// startFit returns once Fit is blocked.
func (s *stalledScene) startFit(ctx context.Context) <-chan fitting {
	done := make(chan fitting, 1)
	go func() {
		view, err := s.Fit(ctx)
		done <- fitting{view: view, err: err}
	}()
	synctest.Wait()
	require.EqualValues(s.t, 1, s.calls.Load())
	return done
}

func TestMessageAddedDuringASummaryComesOnceAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalledScene(t)
		done := s.startFit(t.Context())
		s.add(cm.User("Latecomer."))
		close(s.release)
		require.NoError(t, (<-done).err)
		before, after, _ := strings.Cut(shownText(s.fit()), "Late gist.")
		assert.NotContains(t, before, "Latecomer.")
		assert.Equal(t, 1, strings.Count(after, "Latecomer."))
	})
}

func TestConcurrentFitsMakeOneSummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalledScene(t)
		first, second := s.startFit(t.Context()), s.startFit(t.Context())
		close(s.release)
		a, b := <-first, <-second
		require.NoError(t, a.err)
		require.NoError(t, b.err)
		assert.EqualValues(t, 1, s.calls.Load())
		assert.Contains(t, shownText(a.view), "Late gist.")
		assert.LessOrEqual(t, b.view.Tokens, s.cfg.Budget)
	})
}

func TestSummaryThatOutlivesItsContextIsDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalledScene(t)
		ctx, cancel := context.WithCancel(t.Context())
		done := s.startFit(ctx)
		cancel()
		close(s.release)
		require.ErrorIs(t, (<-done).err, context.Canceled)
		assert.Empty(t, s.Edits())
	})
}

func TestSummaryOfARewoundSpanIsDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalledScene(t)
		done := s.startFit(t.Context())
		require.NoError(t, s.Rewind(5))
		close(s.release)
		require.NoError(t, (<-done).err)
		view := s.fit()
		assert.Equal(t, []cm.ID{1, 2, 3, 4, 5}, shownIDs(view))
		assert.NotContains(t, shownText(view), "Late gist.")
	})
}

func TestMessagePinnedDuringASummaryStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStalledScene(t)
		done := s.startFit(t.Context())
		require.NoError(t, s.Pin(4))
		close(s.release)
		f := <-done
		require.NoError(t, f.err)
		assert.Contains(t, shownIDs(f.view), cm.ID(4))
	})
}

func TestSummariserMayCallBackIntoTheConversation(t *testing.T) {
	for name, call := range map[string]func(context.Context, *scene){
		"read":                 func(_ context.Context, s *scene) { s.Usage(); s.Peek(); s.Search("answer", 3) },
		"add":                  func(_ context.Context, s *scene) { s.add(cm.User("Aside.")) },
		"fit":                  func(ctx context.Context, s *scene) { _, _ = s.Fit(ctx) },
		"fit with own context": func(_ context.Context, s *scene) { _, _ = s.Fit(context.Background()) },
	} {
		t.Run(name, func(t *testing.T) {
			// synctest fails at once on a deadlock.
			synctest.Test(t, func(t *testing.T) {
				client := new(scribe)
				s := newScene(t, cm.Config{Budget: 2000, Compressor: client.compressor()}, cm.User("Go."))
				client.answer = func(ctx context.Context, _ summarize.Request) (summarize.Response, error) {
					call(ctx, s)
					return summarize.Response{Text: "Gist."}, nil
				}
				assert.Contains(t, shownText(s.talkUntil(cm.EventSummarized, 1)), "Gist.")
			})
		})
	}
}
