package contextmgr_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	cm "github.com/winnow/winnow/contextmgr"
)

// ownWord finds the word that starts each text of a world's.
var ownWord = regexp.MustCompile(`w\d+x`)

// eraser is a trial whose caller erases messages, and may go on holding them.
type eraser struct {
	*trial
	words []string
	gone  map[string]bool // by Native
}

func TestPromiseErasable(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("WINNOW_SEEDS"))
	if err != nil {
		if seeds = 12; testing.Short() {
			seeds = 4
		}
	}
	erased := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := &eraser{trial: newTrial(t, seed, 11), gone: map[string]bool{}}
			r.cfg.Compressor, r.cfg.Budget = parrot(&r.summaries), r.cfg.Budget+1000
			r.conv, err = cm.New(r.cfg)
			require.NoError(t, err)
			r.play()
			erased += len(r.words)
		})
	}
	require.True(t, erased > 0 || t.Failed(), "nothing was erased")
}

func (r *eraser) play() {
	r.add(r.instruction(), r.request())
	for turn := range 30 {
		if r.check(r.fit()); turn%6 == 5 || r.oneIn(8) {
			r.erase()
			r.check(r.fit())
		}
		switch edits := r.conv.Edits(); r.IntN(12) {
		case 0:
			r.reload()
		case 1:
			if len(edits) > 0 {
				_ = r.conv.Undo(oneOf(r.world, edits...).Number) // It may be refused.
			}
		case 2:
			r.rewriteOldRequest()
		}
		calls := oneOf(r.world, 0, 0, 1, 1, 3)
		r.addReply(r.reply(calls))
		if r.add(r.results(calls)...); calls == 0 || r.oneIn(8) {
			r.add(r.request())
		}
	}
}

// erase leaves the message in the caller's history, or as often takes it out.
func (r *eraser) erase() {
	ids := r.conv.Find(func(cm.Message) bool { return true })
	if len(ids) == 0 {
		return
	}
	id := oneOf(r.world, ids...)
	m, _ := r.conv.Message(id)
	r.noteWords(m)
	for _, step := range stepsOf(r.history) {
		for _, member := range step {
			whole := step[0].Native == m.Native || slices.ContainsFunc(partsOf(m, cm.PartToolResult), isFixed) && byNative(step)[m.Native].Native != ""
			r.gone[member.Native] = r.gone[member.Native] || whole || member.Native == m.Native
		}
	}
	r.gone[m.Native] = true
	require.NoError(r.t, r.conv.Erase(id))
	r.checkGone()
	if m.Native != "" && !isResult(m) && len(partsOf(m, cm.PartToolCall)) == 0 && r.oneIn(2) && r.way != byOwnOutput {
		r.held = slices.DeleteFunc(r.held, func(h cm.Message) bool { return h.Native == m.Native })
	}
}

// rewriteOldRequest redacts a user's message in the history, which rewinds the log
// past messages that were erased.
func (r *eraser) rewriteOldRequest() {
	at := r.IntN(len(r.held))
	if m := r.held[at]; (r.way == byRawHistory || r.way == byStrippedHistory) && m.Role == cm.RoleUser && !isResult(m) {
		r.held[at] = r.request()
		if f := r.fit(); f.err == nil {
			r.noteWords(m)
			r.check(f)
		}
	}
}

func (r *eraser) noteWords(m cm.Message) {
	for _, p := range m.Parts {
		r.words = append(r.words, ownWord.FindAllString(p.Text, -1)...)
	}
}

func (r *eraser) checkGone() {
	if len(r.words) == 0 {
		return
	}
	for _, word := range ownWord.FindAllString(everything(r.t, r.conv, r.words[len(r.words)-1]), -1) {
		require.False(r.t, slices.Contains(r.words, word), "%s was erased", word)
	}
}

func (r *eraser) check(f fitting) {
	t := r.t
	if r.checkGone(); f.err != nil {
		require.ErrorAs(t, f.err, new(*cm.BudgetError))
		return
	}
	checkFits(r.trial, f)
	require.NoError(t, whyRefused(f.view.Messages))
	for _, id := range r.conv.Find(func(m cm.Message) bool { return m.Pinned }) {
		require.Contains(t, shownIDs(f.view), id)
	}
	kept := map[string]bool{}
	r.conv.Find(func(m cm.Message) bool { kept[m.Native] = true; return false })
	for _, m := range r.held {
		require.True(t, m.Native == "" || r.gone[m.Native] != kept[m.Native], "%s must be kept unless it was erased", m.Native)
	}

	summaries, again := r.summaries, r.fit()
	require.NoError(t, again.err)
	require.Equal(t, f.view.Messages, again.view.Messages, "fitted again")
	require.Equal(t, summaries, r.summaries)
	if r.way == byOwnOutput {
		r.held = slices.Clone(f.view.Messages)
	}
}
