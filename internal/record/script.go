package record

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

var (
	scriptCall  = regexp.MustCompile(`(?s)\bawait tools\.(\w+)\((.*)`)
	stringOrKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\w+\s*:`)
)

// calledBy returns the call that a script makes: some agents have one tool, which runs
// JavaScript that calls the others. Anything but one call with a literal argument
// is returned as it is.
func calledBy(tool, script string) (name, arguments string) {
	if strings.Count(script, "await tools.") != 1 || json.Valid([]byte(script)) || !scriptCall.MatchString(script) {
		return tool, script
	}
	match := scriptCall.FindStringSubmatch(script)
	rest := stringOrKey.ReplaceAllStringFunc(match[2], func(token string) string {
		if token[0] == '"' {
			return token
		}
		return `"` + strings.TrimSpace(strings.TrimSuffix(token, ":")) + `":`
	})
	var literal json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(rest))
	if decoder.Decode(&literal) != nil || !strings.HasPrefix(strings.TrimSpace(rest[decoder.InputOffset():]), ")") {
		return tool, script
	}
	return match[1], cmp.Or(rawjson.Of(string(literal)).Str(), string(literal))
}
