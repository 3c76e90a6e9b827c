package gist

import (
	"regexp"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
)

var (
	exitStatus = regexp.MustCompile(`(?i)^(?:process |command )?exit(?:ed with)? (?:code|status):? (-?\d+)`)
	failure    = regexp.MustCompile(`^(?:<tool_use_error>|Traceback \(|\W{0,2}(?i:error|fatal|panic|exception|failed|failure)\b[^.=(]|[\w.]+(?:Error|Exception):|\S+ (?:\S+ )?failed\b)`)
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

func exitedBadly(line string) bool {
	status := exitStatus.FindStringSubmatch(line)
	return status != nil && status[1] != "0"
}
