package markup

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/winnow/winnow/internal/view/rows"
)

// Pointer ends every stub and clip, and names the original.
func Pointer(id int) string { return " " + Name(id) + "]" }

const stubOpening = "[hidden "

// OutputStub stands for what a tool returned: so many items, lines or bytes, of which
// these words tell the most. What is kept of it follows. JSON gives way to JSON.
func OutputStub(id int, tool string, failed bool, output, words, kept string) string {
	what, size := "output", fmt.Sprintf("%d bytes", len(output))
	if failed {
		what = "ERROR"
	}
	if lines := strings.Count(strings.TrimSpace(output), "\n") + 1; lines > 1 {
		size = fmt.Sprintf("%d lines", lines)
	}
	if table := rows.Of(output); table.Lists > 0 {
		size = rowCount(table)
	}
	if words != "" {
		size += ", such as: " + strings.TrimSuffix(words, "…")
	}
	stub := stubOpening + Quote(strings.Join(strings.Fields(tool+" "+what+", "+size), " ")) + " …from" + Pointer(id)
	kept = Quote(kept)
	if trimmed := strings.TrimSpace(output); trimmed != "" && (trimmed[0] == '{' || trimmed[0] == '[') && json.Valid([]byte(trimmed)) {
		quoted, _ := json.Marshal(strings.TrimSpace(strings.ReplaceAll(stub, `"`, "'") + "\n" + kept)) // a string always encodes
		return `{"hidden":` + string(quoted) + `}`
	}
	return strings.TrimSpace(stub + "\n" + kept)
}

// IsStub reports whether text stands for all of an output of the message.
func IsStub(text string, id int) bool {
	text = strings.TrimPrefix(text, `{"hidden":"`)
	return strings.Contains(text, Pointer(id)) && (strings.HasPrefix(text, stubOpening) || strings.HasPrefix(text, "[output hidden"))
}

// MediaStub stands for an image, a document or a sound, named by [Attachment].
func MediaStub(id int, name string) string {
	return "[media hidden: " + Quote(name) + " …from" + Pointer(id)
}

// IsMediaStub also knows the wording of earlier releases.
func IsMediaStub(text string, id int) bool {
	return strings.HasPrefix(text, "[media hidden") && strings.HasSuffix(text, Pointer(id))
}

// ClipMarker returns what stands for so many bytes cut from a message.
func ClipMarker(id int) func(cut int) string {
	return func(cut int) string { return fmt.Sprintf("[… %d bytes cut from%s", cut, Pointer(id)) }
}

var marker = regexp.MustCompile(`(?:bytes cut|…|media hidden) ?from msg:\d+\]`)

// HoldsMarker reports whether text holds a stub or the mark of a clip.
func HoldsMarker(text string) bool {
	return strings.Contains(text, "from msg:") && marker.MatchString(text)
}

// Ellipsis stands for bytes cut from a text that cannot be fetched.
func Ellipsis(int) string { return "…" }
