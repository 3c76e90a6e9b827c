package content

import (
	"slices"

	"github.com/winnow/winnow/contextmgr/message"
)

// OtherSpeaker reports whether both messages name a speaker, and not the same one.
func OtherSpeaker(a, b *message.Message) bool {
	return a.Speaker != b.Speaker && a.Speaker != "" && b.Speaker != ""
}

func SameButForCallIDs(a, b message.Message) bool {
	return a.Role == b.Role && slices.EqualFunc(a.Parts, b.Parts, func(p, q message.Part) bool {
		if p.Kind != message.PartOpaque || q.CallID == "" {
			p.CallID = q.CallID
		}
		return SamePart(p, q)
	})
}

// Same compares what a model would read, and ignores IDs, labels and encoding.
func Same(a, b message.Message) bool { return a.Role == b.Role && SameParts(a.Parts, b.Parts) }

func SameParts(a, b []message.Part) bool { return slices.EqualFunc(a, b, SamePart) }

func SamePart(a, b message.Part) bool {
	return a.Kind == b.Kind && a.Text == b.Text && a.CallID == b.CallID && a.Name == b.Name &&
		(a.Media == b.Media || a.Media != nil && b.Media != nil && sameMedia(*a.Media, *b.Media))
}

// sameMedia ignores titles, which earlier releases did not store.
func sameMedia(a, b message.Media) bool {
	a.Title = b.Title
	return a == b
}
