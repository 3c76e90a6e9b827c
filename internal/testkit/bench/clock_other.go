//go:build !unix

package bench

import "time"

// clock returns the time of day, as processor time is too coarse here.
func clock() time.Duration { return time.Duration(time.Now().UnixNano()) }
