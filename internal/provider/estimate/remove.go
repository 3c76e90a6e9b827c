package estimate

import "slices"

// RemoveTools takes out the tools whose names match.
func (f *Framing) RemoveTools(match func(name string) bool) {
	f.tools = slices.DeleteFunc(f.tools, func(t tool) bool { return match(t.name) })
}
