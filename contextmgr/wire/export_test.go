package wire

import "github.com/winnow/winnow/internal/provider"

// Parsed returns all that was read, which is more than a Request shows.
func (r *Request) Parsed() *provider.Request { return &r.parsed }
