package inspect

import (
	"regexp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/markup"
)

// identity is what a person would know a conversation by. Branches share a name and
// a first request, and so may accounts.
type identity struct {
	Name    string `json:"name"`
	Request string `json:"request"`
	Latest  string `json:"latest,omitempty"`
	Account string `json:"account,omitempty"`
	Branch  string `json:"branch,omitempty"`
}

// transportKey is an account's hash, then the caller's name or the hash of a
// history's start, or both for a branch.
var transportKey = regexp.MustCompile(`(?s)^([a-z2-7]{20})(?:/(.*?))?(~[a-z2-7]{20})*$`)

// identityOf has no name if the key says nothing to a person.
func identityOf(key string) identity {
	const shown = 5 // letters of a hash
	parts := transportKey.FindStringSubmatch(key)
	if parts == nil || parts[2] == "" && parts[3] == "" {
		return identity{Name: key}
	}
	id := identity{Name: parts[2], Account: parts[1][:shown], Branch: clip.Head(strings.TrimPrefix(parts[3], "~"), shown)}
	if id.Name != "" && id.Branch != "" {
		id.Name += " (branch)"
	}
	return id
}

func identify(key string, conv *contextmgr.Conversation) identity {
	id := identityOf(key)
	first, last := inner(conv).Requests()
	if id.Request = glance(first); last != first {
		id.Latest = glance(last)
	}
	return id
}

func glance(text string) string {
	text = strings.TrimSpace(markup.TrimTags(text))
	start := strings.Join(strings.Fields(clip.Head(text, glanceBytes)), " ")
	if len(text) > glanceBytes {
		start += "…"
	}
	return start
}
