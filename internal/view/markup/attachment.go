package markup

import (
	"cmp"
	"fmt"
	"strings"
)

// Attachment names an image, a document or a sound on one line. Any of its facts may be unknown.
func Attachment(title, mimeType string, pages int) string {
	const longest = 100
	name := fmt.Sprintf("%.*s", longest, strings.Join(strings.Fields(cmp.Or(mimeType, "file")), " "))
	if title != "" {
		name = fmt.Sprintf("%.*q, %s", longest, title, name)
	}
	if pages > 1 {
		name += fmt.Sprintf(", %d pages", pages)
	}
	return name
}

// Attached stands for an attachment in a quote.
func Attached(name string) string { return "[attached: " + name + "]" }

// AttachmentsTitle heads the record's list of them.
const AttachmentsTitle = "Attachments that are no longer shown:"

// AskForAttachment follows a search's answer that names an attachment which is out of view.
func AskForAttachment(id int) string {
	return "\nTo see what is attached to " + Name(id) + ", ask for that id."
}

// AttachmentShown and AttachmentTooBig end the answer for a message with an attachment.
func AttachmentShown(id int) string {
	return "\nWhat is attached to " + Name(id) + " is now in the conversation above, where it first stood. Read it there."
}

func AttachmentTooBig(id int) string {
	return "\nWhat is attached to " + Name(id) + " cannot be sent again: there is no room for it. Do not guess what it holds."
}
