// Package localserver runs a real model server on loopback for one test.
package localserver

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Program finds the program that a variable names, or else name on the PATH.
// With neither the test is skipped, unless CI is set.
func Program(t *testing.T, variable, name string) string {
	named := os.Getenv(variable)
	program, err := exec.LookPath(cmp.Or(named, name))
	if err != nil && named == "" && os.Getenv("CI") != "true" {
		t.Skipf("%s is not on the PATH, and %s is not set", name, variable)
	}
	require.NoError(t, err)
	return program
}

// FreeAddress returns a loopback host and port on which nothing listens.
func FreeAddress(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	return free.Addr().String()
}

// Start runs a command until the test ends, and waits for healthURL to answer 200.
// A nil env means the test's own. The function returned gives the output so far.
func Start(t *testing.T, healthURL string, env []string, program string, args ...string) (output func() string) {
	// A test that times out runs no clean-up, so the server is ended just before.
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-10*time.Second))
		t.Cleanup(cancel)
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	output = func() string {
		text, err := os.ReadFile(log.Name())
		require.NoError(t, err)
		return string(text)
	}
	server := exec.CommandContext(ctx, program, args...)
	server.Env, server.Stdout, server.Stderr = env, log, log
	// An interrupt lets it end its own children. It is killed if that takes long.
	server.Cancel, server.WaitDelay = func() error { return server.Process.Signal(os.Interrupt) }, 5*time.Second
	require.NoError(t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	for deadline := time.After(time.Minute); !healthy(healthURL); {
		select {
		case <-exited:
			t.Fatalf("%s exited:\n%s", program, output())
		case <-deadline:
			t.Fatalf("%s was not ready within a minute:\n%s", program, output())
		case <-time.After(100 * time.Millisecond):
		}
	}
	return output
}

func healthy(url string) bool {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
