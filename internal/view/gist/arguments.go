package gist

import (
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Arguments returns a call's arguments with any text of several lines spelt out.
func Arguments(arguments string) string {
	root, _ := rawjson.Parse(arguments) // some tools take free text
	if root.Kind() != rawjson.Object || !strings.Contains(arguments, `\n`) {
		return arguments
	}
	var text strings.Builder
	for key, v := range root.Members() {
		if strings.Contains(v.Str(), "\n") {
			text.WriteString("\n" + key + ":\n" + v.Str())
		} else {
			text.WriteString("\n" + key + ": " + v.Raw())
		}
	}
	return text.String()
}
