//go:build unix

package bench

import (
	"syscall"
	"time"
)

// clock returns the processor time used so far, which other programs disturb
// far less than they do the time of day.
func clock() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
