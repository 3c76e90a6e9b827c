package gist

import (
	"regexp"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
)

var (
	exitStatus    = regexp.MustCompile(`(?i)^(?:process |command )?exit(?:ed with)? (?:code|status):? (-?\d+)`)
	failure       = regexp.MustCompile(`^(?:<tool_use_error>|Traceback \(|\W{0,2}(?i:error|fatal|panic|exception|failed|failure)\b[^.=(]|[\w.]+(?:Error|Exception):|\S+ (?:\S+ )?failed\b)`)
	success       = regexp.MustCompile(`^(?:Success|[^:]* successfully\b)`)
	refusedStatus = regexp.MustCompile(`^"?(?:(?i:fail|declined|rejected|denied)|[45]\d\d\b)`)
	refusal       = regexp.MustCompile(`(?i)\b(?:not found|no such|no match|not exist|could not|couldn't|cannot|can't|unable to|failed|denied|declined|rejected|refused|cancell?ed by (?:the )?user|invalid|timed out|aborted|not allowed|not permitted|not been read|did not match|no changes?|no replacement)\b`)
)

// Failed reports whether an output says, by its form, that the call failed. It
// looks at how it starts and ends, since a file that was read may say anything.
func Failed(output string) bool {
	if e, isObject := open(output); isObject {
		hasError := len(e.Error) > 0 && !strings.Contains(`null false "" {} [] 0`, string(e.Error))
		denied := e.Success != nil && !*e.Success || e.OK != nil && !*e.OK || string(e.Status) == `"error"`
		return hasError || denied || e.IsError || e.ExitCode|e.ExitCodeOneWord|e.ReturnCode|e.Metadata.ExitCode != 0
	}
	const heading = 5 // lines in which a harness gives the exit status
	output = strings.TrimSpace(output)
	lines := strings.SplitN(clip.Head(output, heading*longestLine), "\n", heading+1)
	for _, line := range append(lines[:min(len(lines), heading)], output[strings.LastIndexByte(output, '\n')+1:]) {
		if status := exitStatus.FindStringSubmatch(line); status != nil {
			return status[1] != "0"
		}
	}
	return failure.MatchString(lines[0] + "\n")
}

// Refused is Failed for a call that was to change something. Its answer is about
// the change, so a word of refusal in the first line counts, unless it only echoes one
// of the arguments.
func Refused(output string, arguments ...string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(Unwrap(output)), "\n")
	if strings.HasPrefix(first, "{") {
		e, _ := open(output)
		return Failed(output) || refusedStatus.Match(e.Status) || refusedStatus.Match(e.StatusCode)
	}
	first = clip.Head(first, 2*longestLine)
	for _, argument := range arguments {
		if refusal.MatchString(clip.Head(argument, 2*longestLine)) {
			first = strings.ReplaceAll(first, argument, "")
		}
	}
	return Failed(output) || refusal.MatchString(first) && (!success.MatchString(first) || refusal.MatchString(success.FindString(first)))
}

func exitedBadly(line string) bool {
	status := exitStatus.FindStringSubmatch(line)
	return status != nil && status[1] != "0"
}
