// Package toolbox decides which of a client's tools are sent whole, and words what the
// model reads of the others.
package toolbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
)

// Each of these is one part in so many of the budget. Together the last three come to
// about the first, so that a load does not bring on the next deferral.
const (
	crowdedPart   = 3  // definitions that take more may be deferred
	inUsePart     = 8  // for the tools that stay whole because they were called
	cataloguePart = 10 // for the names of the others
	loadPart      = 8  // for the matches of one query
)

// bytesPerToken is near enough for sharing out room. What is sent is counted properly.
const bytesPerToken = 4

// Box is one request's tools under a budget.
type Box struct {
	Tools  []provider.Function
	Budget int
}

// Crowded reports whether definitions of this size take too much of the budget.
func (b Box) Crowded(tokens int) bool { return tokens > b.Budget/crowdedPart }

// Cramped reports whether they leave too little for a conversation, even if a request
// could be cut down to fit.
func (b Box) Cramped(tokens int) bool { return b.Budget-tokens < b.Budget/4 }

// room returns a part of the budget in bytes.
func (b Box) room(part int) int { return b.Budget / part * bytesPerToken }

// Select returns the tools with these names, less those that are needed.
func (b Box) Select(names, needed []string) provider.Deferred {
	wanted, found := map[string]bool{}, provider.Deferred{}
	for _, name := range names {
		wanted[name] = true
	}
	for _, f := range b.Tools {
		if wanted[f.Name] && !slices.Contains(needed, f.Name) {
			found[f.Name] = f
		}
	}
	return found
}

// Names returns the names of some of the tools, in the client's order.
func (b Box) Names(some provider.Deferred) (names []string) {
	for _, f := range b.Tools {
		if some.Has(f.Name) {
			names = append(names, strings.Clone(f.Name)) // They are stored, and must not keep the body alive.
		}
	}
	return names
}

// Idle returns all the tools but the needed ones and those called last, as far as there
// is room for these. The very last stays whatever its size.
func (b Box) Idle(history []contextmgr.Message, needed []string) provider.Deferred {
	idle := provider.Deferred{}
	for _, f := range b.Tools {
		if !slices.Contains(needed, f.Name) {
			idle[f.Name] = f
		}
	}
	used := 0
	for _, m := range slices.Backward(history) {
		for _, p := range m.Parts {
			size := len(idle[p.Name].Element.Raw())
			if p.Kind == contextmgr.PartToolCall && (used == 0 || used+size <= b.room(inUsePart)) {
				used += size
				delete(idle, p.Name)
			}
		}
	}
	return idle
}

// Catalogue returns what the recall tool's description says of the deferred tools.
func (b Box) Catalogue(deferred provider.Deferred) string {
	names, room := b.Names(deferred), b.room(cataloguePart)
	for i, name := range names {
		if room -= len(name) + len(", "); room < 0 {
			names = append(names[:i], fmt.Sprintf("and %d more that a query can find", len(names)-i))
			break
		}
	}
	return "\n\nThis also loads tools. You have those below as well, but must load one before you call it: " +
		"give its name as the query, or several names, or say in a few words what you want to do.\n" + strings.Join(names, ", ")
}

// NotLoaded answers a call that was written without the tool's definition.
func NotLoaded(name string) string {
	return "Not run: " + name + " was not loaded. It is now, so read its definition and call it again."
}
