package contextmgr_test

import (
	"flag"
	"runtime/debug"
	"testing"
)

// The tests keep little and allocate much, so they are quicker with less collecting.
// Benchmarks are left as a program would run.
func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.bench").Value.String() == "" {
		debug.SetGCPercent(800)
		debug.SetMemoryLimit(512 << 20)
	}
	m.Run()
}
