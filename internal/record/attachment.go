package record

import (
	"slices"

	"github.com/winnow/winnow/internal/view/markup"
)

var attachmentsLimit = limit{0.2, 300}

// attachment is a file that came with a message.
type attachment struct {
	message int
	name    string
}

// listAttachments names the newest that are hidden. One that was cut has its own stub.
func (w *writer) listAttachments(all []attachment, room int) {
	lines, left := w.fitting(markup.AttachmentsTitle, len(all), attachmentsLimit.of(room), func(i int) string {
		if a := all[len(all)-1-i]; w.Hidden(a.message) {
			return "- " + markup.Name(a.message) + " " + a.name
		}
		return ""
	})
	if left > 0 && len(lines) > 0 {
		lines = append(lines, "- earlier ones are not listed")
	}
	slices.Reverse(lines)
	w.add(markup.AttachmentsTitle, lines)
}
