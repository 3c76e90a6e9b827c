package gist

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/clip"
)

// Many agents wrap what a program printed: in JSON, or below some lines about the run,
// of which one may be worth keeping.
var (
	printedKeys  = []string{"error", "output", "stdout", "stderr", "content", "result"}
	envelopeKey  = regexp.MustCompile(`^(?i:` + strings.Join(printedKeys, "|") + `|metadata|success|ok|is_?error|interrupted|truncated|is_?image)$`)
	reportHeader = regexp.MustCompile(`^(?:(?:[A-Z][\w ]+:|Process ) ?.*\n){1,6}Output:(?:\n|$)`)
	reportStatus = regexp.MustCompile(`(?m)^(?:Process running.*|(?:Process exited with code|Exit code:) -?[1-9].*)\n`)
)

// object returns the output as JSON if it is an object, without parsing a long list to find out.
func object(output string) rawjson.Value {
	if !strings.HasPrefix(strings.TrimSpace(output), "{") {
		return rawjson.Value{}
	}
	return rawjson.Of(output)
}

// Unwrap returns what a program printed, if the output is an envelope around
// that, and else the output.
func Unwrap(output string) string {
	if header := reportHeader.FindString(clip.Head(output, 4*longestLine)); header != "" {
		return reportStatus.FindString(header) + output[len(header):]
	}
	printed := make([]string, len(printedKeys))
	for key, v := range object(output).Members() {
		if v.Kind() != rawjson.Number && !envelopeKey.MatchString(key) {
			return output // Data that merely has a field of such a name is no envelope.
		}
		if i, text := slices.Index(printedKeys, strings.ToLower(key)), v.Str(); i >= 0 && text != "" {
			printed[i] = text + "\n"
		}
	}
	return cmp.Or(strings.Join(printed, ""), output)
}

var (
	exitStatus   = regexp.MustCompile(`(?i)^(?:process |command )?exit(?:ed with)? (?:code|status):? (-?\d+)`)
	failure      = regexp.MustCompile(`^(?:<tool_use_error>|Traceback \(|\W{0,2}(?i:error|fatal|panic|exception|failed|failure)\b[^.=(]|[\w.]+(?:Error|Exception):|\S+ (?:\S+ )?failed\b)`)
	failureField = regexp.MustCompile(`^(?i:(?:success|ok):false|status:"error"|isError:true|(?:exit_?code|returncode):-?[1-9])`)
)

// Failed reports whether an output says, by its form, that the call failed. It
// looks at how it starts and ends, since a file that was read may say anything.
func Failed(output string) bool {
	if root := object(output); root.Present() {
		for key, v := range root.Members() {
			if value := clip.Head(v.Raw(), 8); failureField.MatchString(key+":"+value) ||
				strings.EqualFold(key, "error") && !slices.Contains([]string{"null", "false", `""`, "{}", "[]", "0"}, value) {
				return true
			}
		}
		return root.Get("metadata", "exit_code").Int() != 0
	}
	const heading = 5 // lines in which a harness gives the exit status
	output = strings.TrimSpace(output)
	lines := strings.SplitN(clip.Head(output, heading*longestLine), "\n", heading+1)
	for _, line := range append(lines[:min(len(lines), heading)], output[strings.LastIndexByte(output, '\n')+1:]) {
		if exitStatus.MatchString(line) {
			return exitedBadly(line)
		}
	}
	return failure.MatchString(lines[0] + "\n")
}

func exitedBadly(line string) bool {
	status := exitStatus.FindStringSubmatch(line)
	return status != nil && status[1] != "0"
}
