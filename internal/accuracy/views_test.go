package accuracy

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

var viewsFolder = flag.String("views", "", "have TestWriteViews write views and misses under this `folder`")

// TestWriteViews is a tool for reading what a strategy sends. Its subtests are
// named work/strategy, and use only the tuning half.
func TestWriteViews(t *testing.T) {
	if *viewsFolder == "" {
		t.Skip("skipped: -views names no folder")
	}
	for _, work := range Works() {
		t.Run(work.Name, func(t *testing.T) {
			replays := work.Replays(work.recorded(t, Tuning))
			for _, strategy := range strategies() {
				t.Run(strategy.Name, func(t *testing.T) {
					writeViews(t, filepath.Join(*viewsFolder, work.Name, strategy.Name), replays, strategy)
				})
			}
		})
	}
}

// writeViews writes misses.tsv, and a view of every tenth over-budget request for
// which there is an answer to keep. views.tsv gives the user's message in each.
func writeViews(t *testing.T, folder string, replays []Replay, strategy Strategy) {
	require.NoError(t, os.MkdirAll(folder, 0o750))
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	var misses, index strings.Builder
	for _, r := range replays {
		answers := 0
		r.watch = func(request int, history, sent messages, found []finding) {
			for _, f := range found {
				if !f.kept() {
					fmt.Fprintf(&misses, "%s\t%s\t%d\t%q\n", f.measure, r.ID, request, strings.Join(f.missing, "\n"))
				}
				if f.measure != answerMeasure || r.Counter.Size(history) <= r.Budget {
					continue
				}
				if answers++; answers%10 == 1 {
					name := fmt.Sprintf("%s-%03d.txt", r.ID, request)
					write(name, asText(sent))
					fmt.Fprintf(&index, "%s\t%.200q\n", name, latestFromUser(history))
				}
			}
		}
		_, err := r.Run(t.Context(), strategy)
		require.NoError(t, err)
	}
	write("misses.tsv", misses.String())
	write("views.tsv", index.String())
}

func latestFromUser(history messages) string {
	for _, m := range slices.Backward(history) {
		if fromUser(m) {
			return m.Text()
		}
	}
	return ""
}

func asText(view messages) string {
	var text strings.Builder
	for _, m := range view {
		fmt.Fprintf(&text, "======== %s\n", m.Role)
		for _, p := range m.Parts {
			if p.Kind != contextmgr.PartText {
				fmt.Fprintln(&text, "--------", p.Kind, p.Name, p.CallID)
			}
			fmt.Fprintln(&text, p.Text)
		}
	}
	return text.String()
}
