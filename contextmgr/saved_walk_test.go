package contextmgr_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/internal/history"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/engine"
	"github.com/winnow/winnow/internal/testkit/memstore"
)

// walkStep does one thing to a conversation and returns what the caller saw.
type walkStep struct {
	name string
	do   func(*contextmgr.Conversation) ([]contextmgr.Message, error)
}

// restartWalk makes up what a caller might do next. With own set, that caller keeps
// its own history.
type restartWalk struct {
	*rand.Rand
	own     bool
	history []contextmgr.Message
}

func (w *restartWalk) newMessages(n int) []contextmgr.Message {
	if w.IntN(3) > 0 {
		return []contextmgr.Message{nthQuestion(n)}
	}
	output := fmt.Sprintf("/srv/%s.log\n%s", markOf(n), strings.Repeat("a line of output\n", 1<<w.IntN(10)))
	return []contextmgr.Message{
		nthQuestion(n), contextmgr.Assistant("", contextmgr.ToolCall("c", "read", "{}")), contextmgr.ToolResult("c", output),
	}
}

// turn returns the steps of one exchange, given the state before it.
func (w *restartWalk) turn(n int, state outwardState) []walkStep {
	var steps []walkStep
	plain := func(name string, do func(*contextmgr.Conversation) error) {
		steps = append(steps, walkStep{name, func(c *contextmgr.Conversation) ([]contextmgr.Message, error) { return nil, do(c) }})
	}
	id, edit := contextmgr.ID(1+w.IntN(2*n+1)), w.IntN(len(state.Edits)+2)
	switch w.IntN(20) {
	case 0:
		plain("pin", func(c *contextmgr.Conversation) error { return c.Pin(id) })
	case 1:
		plain("restore", func(c *contextmgr.Conversation) error { return c.Restore(id) })
	case 2:
		plain("undo", func(c *contextmgr.Conversation) error { return c.Undo(edit) })
	case 3:
		settings := contextmgr.Settings{Budget: 1800 + w.IntN(600), ManualApproval: w.IntN(2) == 0}
		plain("settings", func(c *contextmgr.Conversation) error {
			(*engine.Conversation)(c).UpdateTransport(func(kept *history.Transport) { kept.Model = markOf(n) })
			return c.SetSettings(settings)
		})
	case 4:
		if w.own {
			w.history = w.history[:len(w.history)-w.IntN(min(8, len(w.history))+1)]
		} else if len(state.Messages) > 0 {
			id := state.Messages[w.IntN(len(state.Messages))].ID
			plain("rewind", func(c *contextmgr.Conversation) error { return c.Rewind(max(id, 3)) })
		}
	case 5, 6, 7, 8:
		for _, s := range state.Pending {
			plain("approve", func(c *contextmgr.Conversation) error { return c.Approve(s.Message) })
		}
	}

	added, reply, report := w.newMessages(n), nthAnswer(n), w.IntN(3) == 0
	if len(state.Messages) > 0 && w.IntN(3) == 0 {
		reply = withSuggestion(reply, state.Messages[w.IntN(len(state.Messages))].ID)
	}
	history := slices.Concat([]contextmgr.Message{contextmgr.System(fmt.Sprint("It is day ", n/10))}, w.history, added)
	w.history = append(slices.Clone(history[1:]), reply)
	fit := walkStep{"fit", func(c *contextmgr.Conversation) ([]contextmgr.Message, error) {
		var view contextmgr.View
		var err error
		if w.own {
			view, err = c.FitHistory(context.Background(), contextmgr.History{Messages: history})
		} else {
			view, err = c.Fit(context.Background())
		}
		if report {
			c.Calibrate(view, len(fmt.Sprint(view.Messages))/4)
		}
		return view.Messages, err
	}}
	if !w.own {
		plain("add", func(c *contextmgr.Conversation) error { _, err := c.Add(added...); return err })
	}
	if steps = append(steps, fit); w.IntN(5) == 0 {
		steps = append(steps, fit)
	}
	plain("reply", func(c *contextmgr.Conversation) error { _, err := c.AddReply(reply); return err })
	return steps
}

// A conversation that is saved and loaded at every step, and one that moves
// between replicas, must act just as one that never left memory.
func TestARestartChangesNothing(t *testing.T) {
	for seed := range 8 {
		if testing.Short() && seed%7 != 0 {
			continue
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { walkWithRestarts(t, seed) })
	}
}

func walkWithRestarts(t *testing.T, seed int) {
	var calls [3]int
	config := func(twin int) contextmgr.Config {
		cfg := lastingConfig("")
		cfg.MaxHidden, cfg.AutoRecall, cfg.HoldPrunes = seed/2%2*12, seed/4%2 == 1, seed%3 == 0
		cfg.Compressor = contextmgr.CompressorFunc(func(ctx context.Context, span contextmgr.Span) (contextmgr.Summary, error) {
			if calls[twin]++; calls[twin]%4 == 0 {
				return contextmgr.Summary{}, errors.New("overloaded")
			}
			return countingSummary(ctx, span)
		})
		return cfg
	}
	unbroken, err := contextmgr.New(config(0))
	require.NoError(t, err)
	saved, err := unbroken.Save()
	require.NoError(t, err)
	shared := contextmgr.ChannelsConfig{Store: &memstore.Store{}, Config: func(string) contextmgr.Config { return config(2) }}
	replicas := []*contextmgr.Channels{newReplica(t, shared), newReplica(t, shared)}

	w := &restartWalk{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), own: seed%2 == 1}
	state := outwardStateOf(unbroken)
	for n := range 30 {
		for _, step := range w.turn(n, state) {
			want, wantErr := step.do(unbroken)
			state = outwardStateOf(unbroken)
			repeat := func(c *contextmgr.Conversation, how string) {
				got, err := step.do(c)
				where := fmt.Sprintf("%s in exchange %d, %s", step.name, n, how)
				require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(err), where)
				require.Equal(t, want, got, where)
				require.Equal(t, state, outwardStateOf(c), where)
			}

			loaded, err := contextmgr.Load(config(1), saved)
			require.NoError(t, err)
			repeat(loaded, "after Load")
			saved, err = loaded.Save()
			require.NoError(t, err)

			if w.IntN(10) == 0 {
				replicas[0] = newReplica(t, shared)
			}
			require.NoError(t, replicas[w.IntN(2)].Update(t.Context(), "k", func(c *contextmgr.Conversation) error {
				repeat(c, "on a replica")
				return nil
			}))
			require.Equal(t, [3]int{calls[0], calls[0], calls[0]}, calls, "summaries asked for")
		}
	}
	require.Positive(t, calls[0], "the walk never needed a summary")
}
