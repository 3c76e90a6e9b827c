package record

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

var (
	scriptCall  = regexp.MustCompile(`\bawait tools\.(\w+)\(`)
	stringOrKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\w+\s*:`)
)

// calledBy returns the call that a script makes: some agents have one tool, which runs
// JavaScript that calls the others. Anything but one call with a literal argument
// is returned as it is.
func calledBy(t Text) Text {
	if isJSON(t.Body) || strings.Count(t.Body, "await tools.") != 1 {
		return t
	}
	at := scriptCall.FindStringSubmatchIndex(t.Body)
	if at == nil {
		return t
	}
	rest := stringOrKey.ReplaceAllStringFunc(t.Body[at[1]:], func(token string) string {
		if token[0] == '"' {
			return token
		}
		return `"` + strings.TrimSpace(strings.TrimSuffix(token, ":")) + `":`
	})
	var literal json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(rest))
	if decoder.Decode(&literal) != nil || !strings.HasPrefix(strings.TrimSpace(rest[decoder.InputOffset():]), ")") {
		return t
	}
	t.Tool, t.Body = t.Body[at[2]:at[3]], string(literal)
	if literal[0] == '"' {
		t.Body = rawjson.Of(t.Body).Str()
	}
	return t
}
