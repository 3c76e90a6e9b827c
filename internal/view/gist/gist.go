// Package gist reads a tool's output as a colleague would skim it: did it fail,
// and which lines tell the most.
package gist

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

const (
	// longestLine is how many bytes of a line are read and kept.
	longestLine = 200

	// endLines is how many lines are read at each end of a long output. Between them,
	// only so many that may tell of a fault are.
	endLines = 40
)

// How much a line tells.
const (
	nothing = iota
	plain
	outline
	verdict
	fault
)

var (
	lineNumber = regexp.MustCompile(`^\d+(?:→|\t|\| |[:-](?:\s|$))\s*`)
	faultLine  = regexp.MustCompile(`^(?:<tool_use_error>|(?:--- )?FAIL|(?i:error|fatal|panic)(?:\[\w+\])?:|[\w.]*(?:Error|Exception)\b.*:|E   |npm ERR|✗|✕|●)` +
		`|^\S+(?::\d+:\d+:|_test\.\w+:\d+:|\(\d+,\d+\):) \S|^(?i:expected|actual|got|want)\s*:|: (?:command not found|No such file|Permission denied)`)
	verdictLine = regexp.MustCompile(`^(?:ok\s|PASS$|(?i:success|done|tests?:))|\b\d+ (?:passed|failed|issues?|errors?|files? changed)\b`)
	outlineLine = regexp.MustCompile(`^(?:(?:export|pub|public|async|default) )*(?:package|func|function|def|fn|class|type|interface|struct) \S|^#{1,3} \w`)
	emptyLine   = regexp.MustCompile(`^(?://|/\*|\*|#|--\s|import\b|=== RUN|\?\s|(?:Wall time|Total output lines):|Finished in )` +
		`|(?i:copyright|licen[sc]e)|^[^\pL]*$|^</?[\w-]+>$`)
)

type line struct {
	text     string
	at, rank int
}

// Lines returns the lines of an output that tell the most, in their order and
// within about size bytes: errors and verdicts, or else an outline, or else how it
// starts and ends. A line that was cut ends in an ellipsis.
func Lines(output string, size int) []string {
	lines := rank(Unwrap(output))
	slices.SortStableFunc(lines, func(a, b line) int { return b.rank - a.rank })
	var chosen []line
	for _, l := range lines {
		if l.rank == nothing && len(chosen) > 0 || len(l.text) > size && len(chosen) > 0 {
			break
		}
		if !slices.ContainsFunc(chosen, func(other line) bool { return other.text == l.text }) {
			l.text = shorten(l.text, size)
			chosen, size = append(chosen, l), size-len(l.text)-1
		}
	}
	slices.SortFunc(chosen, func(a, b line) int { return a.at - b.at })
	texts := make([]string, len(chosen))
	for i, l := range chosen {
		texts[i] = l.text
	}
	return texts
}

func rank(output string) []line {
	all := strings.Split(output, "\n")
	var lines []line
	suspects := 0
	for at, text := range all {
		if at >= endLines && at < len(all)-endLines {
			if suspects == 2*endLines || !mayBeFault(clip.Head(text, longestLine)) {
				continue
			}
			suspects++
		}
		text = shorten(strings.TrimSpace(text), longestLine)
		// A numbered line is of a file that was read, whose errors are not events.
		number := lineNumber.FindString(text)
		l := line{strings.Join(strings.Fields(text[len(number):]), " "), at, plain}
		switch {
		case l.text == "":
			continue
		case number == "" && (faultLine.MatchString(text) || exitedBadly(text)):
			l.rank = fault
		case number == "" && verdictLine.MatchString(text):
			l.rank = verdict
		case outlineLine.MatchString(l.text):
			l.rank = outline
		case emptyLine.MatchString(l.text):
			l.rank = nothing
		}
		lines = append(lines, l)
	}
	// Among equals the first comes first, and then the last.
	if len(lines) > 2 {
		lines = slices.Insert(lines[:len(lines)-1], 1, lines[len(lines)-1])
	}
	return lines
}

func mayBeFault(line string) bool {
	return slices.ContainsFunc([]string{"FAIL", "rror", "panic", "fatal", "_test.", "E   "}, func(hint string) bool { return strings.Contains(line, hint) })
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return clip.Head(text, max(0, size)) + markup.Ellipsis(0)
}

// envelope is the JSON in which many agents return what a program printed.
type envelope struct {
	Output, Stdout, Stderr, Content, Result, Error json.RawMessage

	Status          json.RawMessage
	Success, OK     *bool
	IsError         bool `json:"isError"`
	ExitCode        int  `json:"exit_code"`
	ExitCodeOneWord int  `json:"exitCode"`
	ReturnCode      int  `json:"returncode"`
	Metadata        struct {
		ExitCode int `json:"exit_code"`
	}
}

func open(output string) (e envelope, isObject bool) {
	if !strings.HasPrefix(strings.TrimSpace(output), "{") || !json.Valid([]byte(output)) {
		return e, false
	}
	_ = json.Unmarshal([]byte(output), &e) // a field of another type is not of an envelope
	return e, true
}

// Others write some lines about the run before it, of which one may be worth keeping.
var (
	reportHeader = regexp.MustCompile(`^(?:(?:[A-Z][\w ]+:|Process ) ?.*\n){1,6}Output:(?:\n|$)`)
	envelopeKey  = regexp.MustCompile(`^(?i:output|stdout|stderr|content|result|error|metadata|success|ok|is_?error|interrupted|truncated|is_?image)$`)
	reportStatus = regexp.MustCompile(`(?:^|\n)(?:Process running.*|(?:Process exited with code|Exit code:) -?[1-9].*)\n`)
)

// Unwrap returns what a program printed, if the output is an envelope around
// that, and else the output.
func Unwrap(output string) string {
	if header := reportHeader.FindString(clip.Head(output, 4*longestLine)); header != "" {
		return strings.TrimPrefix(reportStatus.FindString(header), "\n") + output[len(header):]
	}
	e, _ := open(output)
	var printed strings.Builder
	for _, field := range []json.RawMessage{e.Error, e.Output, e.Stdout, e.Stderr, e.Content, e.Result} {
		var text string
		if json.Unmarshal(field, &text) == nil && text != "" {
			printed.WriteString(text + "\n")
		}
	}
	if printed.Len() == 0 {
		return output
	}
	// Data that merely has a field of such a name is no envelope.
	for key, v := range rawjson.Of(output).Members() {
		if v.Kind() != rawjson.Number && !envelopeKey.MatchString(key) {
			return output
		}
	}
	return printed.String()
}
