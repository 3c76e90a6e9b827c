package history

import "slices"

// Deferral says which of the client's tools are sent only by name.
type Deferral struct {
	Tools []string `json:"tools,omitempty"`

	// Tokens is what that took from the last request. It is zero if that one had every tool.
	Tokens int `json:"tokens,omitempty"`

	// Since is the length of the client's history when the first was deferred.
	Since int `json:"since,omitempty"`
}

// InForce returns the tools that the last request lacked, and that are not loaded since.
func (d Deferral) InForce() []string {
	if d.Tokens == 0 {
		return nil
	}
	return slices.Clone(d.Tools)
}

// Without returns the deferral once these tools are loaded.
func (d Deferral) Without(loaded []string) Deferral {
	d.Tools = slices.DeleteFunc(slices.Clone(d.Tools), func(name string) bool { return slices.Contains(loaded, name) })
	return d
}
