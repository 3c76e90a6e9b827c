// Package golden runs scenarios that are kept as txtar files: a few sentences on
// what the file shows, a "script" section and a "want" section. The flag -update
// rewrites want; read that diff before committing it.
//
// A script has one command a line, a verb and its text. Lines indented by two
// spaces continue the text. Two forms stand for bulk:
//
//	result
//	  repeat 30 line {n} of a long file
//	for tax invoice refund
//	call read_file {"path":"{item}.go"}
//	end
//
// The test that plays the script gives the other verbs their meaning.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the want section of each golden scenario")

const (
	scriptMarker = "\n-- script --\n"
	wantMarker   = "\n-- want --\n"
)

// Command is one line of a script, with the lines that continue it.
type Command struct{ Verb, Text string }

// Run plays each scenario in dir as a subtest, and compares what play returns
// with its want section.
func Run(t *testing.T, dir string, play func(*testing.T, []Command) string) {
	names, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, names, "no scenarios in %s", dir)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			// A checkout on Windows may have changed the line endings.
			head, want, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), wantMarker)
			_, script, found := strings.Cut(head, scriptMarker)
			require.True(t, found, "%s needs a description and then a script", name)

			got := play(t, unroll(t, parse(t, script)))
			require.NotEmpty(t, got, "the script shows nothing")
			if *update && !t.Failed() {
				require.NoError(t, os.WriteFile(name, []byte(head+wantMarker+got), 0o644))
				return
			}
			require.Equal(t, want, got, "if the change is meant, run with -update and read the diff of %s", name)
		})
	}
}

func parse(t *testing.T, script string) (commands []Command) {
	for line := range strings.SplitSeq(script, "\n") {
		if more, indented := strings.CutPrefix(line, "  "); indented {
			require.NotEmpty(t, commands, "%q continues nothing", line)
			last := &commands[len(commands)-1]
			last.Text = strings.TrimPrefix(last.Text+"\n"+repeated(t, more), "\n")
		} else if line != "" && line[0] != '#' {
			verb, text, _ := strings.Cut(line, " ")
			commands = append(commands, Command{verb, text})
		}
	}
	return commands
}

func repeated(t *testing.T, line string) string {
	rest, found := strings.CutPrefix(line, "repeat ")
	if !found {
		return line
	}
	count, text, _ := strings.Cut(rest, " ")
	lines := make([]string, Number(t, count))
	for i := range lines {
		lines[i] = strings.ReplaceAll(text, "{n}", strconv.Itoa(i+1))
	}
	return strings.Join(lines, "\n")
}

func unroll(t *testing.T, commands []Command) (flat []Command) {
	for ; len(commands) > 0; commands = commands[1:] {
		if commands[0].Verb != "for" {
			flat = append(flat, commands[0])
			continue
		}
		end := slices.Index(commands, Command{Verb: "end"})
		require.Positive(t, end, "a for has no end")
		for item := range strings.FieldsSeq(commands[0].Text) {
			for _, c := range commands[1:end] {
				flat = append(flat, Command{c.Verb, strings.ReplaceAll(c.Text, "{item}", item)})
			}
		}
		commands = commands[end:]
	}
	return flat
}

// Number reads a number in a script, or a message's ID such as "msg:004".
func Number(t *testing.T, text string) int {
	n, err := strconv.Atoi(strings.TrimPrefix(text, "msg:"))
	require.NoError(t, err)
	return n
}
