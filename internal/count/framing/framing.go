// Package framing holds what a request costs beyond its text when nothing is
// known of the provider.
package framing

import "time"

// Tokens for a request, for each message and for each tool call.
const (
	Request = 3
	Message = 4
	Call    = 4
)

// Media returns a cost that is on the high side for every provider.
func Media(width, height, pages int, duration time.Duration) int {
	const patch, smallest, unknown, largest, page, second = 28, 1120, 1600, 4784, 3000, 100
	switch {
	case duration > 0:
		return int(duration/time.Second+1) * second
	case pages > 0:
		return pages * page
	case width > 0 && height > 0:
		return max(smallest, min(largest, min(width/patch+1, largest)*min(height/patch+1, largest)))
	}
	return unknown
}
