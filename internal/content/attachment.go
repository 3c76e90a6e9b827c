package content

import (
	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/view/markup"
)

// MediaName returns what a model is told of media that it cannot see. The title is
// passed through withhold before it is cut short.
func MediaName(m *message.Media, withhold func(string) string) string {
	return markup.Attachment(withhold(m.Title), m.Type, m.Pages)
}

// AttachmentNames names the media that came with a message. Of a tool's it names only those
// with a title, since a run of screenshots is better known by its calls.
func AttachmentNames(parts []message.Part, withhold func(string) string) (names []string) {
	for _, p := range parts {
		if p.Kind == message.PartMedia && (Attached(p) || p.Media.Title != "") {
			names = append(names, MediaName(p.Media, withhold))
		}
	}
	return names
}
