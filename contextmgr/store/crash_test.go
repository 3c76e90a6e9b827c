//go:build linux || darwin

package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

// The tests here run this test binary again, as a writer that they can kill.
const writerEnv = "WINNOW_TEST_WRITER"

func TestMain(m *testing.M) {
	if os.Getenv(writerEnv) == "" {
		os.Exit(m.Run())
	}
	if err := runWriter(os.Args[1], os.Args[2], os.Args[3], os.Args[4]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var padding = bytes.Repeat([]byte("x"), 3<<18)

// written is the batch that a writer puts at seq. Most span many pages, so that
// a kill can land inside one.
func written(seq int64) contextmgr.Batch {
	batch := numbered(seq, 0)
	batch.Data = slices.Concat(batch.Data, padding[:seq%4<<18])
	batch.Snapshot = seq%7 == 0
	return batch
}

// runWriter appends from one Seq to another, and prints each that was acknowledged.
func runWriter(dir, firstSeq, lastSeq, fileLimit string) error {
	first, _ := strconv.ParseInt(firstSeq, 10, 64)
	last, _ := strconv.ParseInt(lastSeq, 10, 64)
	if limit, _ := strconv.ParseUint(fileLimit, 10, 64); limit > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
	}
	s, err := OpenFiles(dir)
	if err != nil {
		return err
	}
	for seq := first; seq <= last; {
		switch err := s.Append(context.Background(), testKey, written(seq)); {
		case err == nil:
			fmt.Println(seq)
			seq++
		case errors.Is(err, contextmgr.ErrConflict):
			news, err := s.Load(context.Background(), testKey, seq)
			if err != nil {
				return err
			}
			seq = news[len(news)-1].Seq + 1
		default:
			return err
		}
	}
	return nil
}

func writer(t *testing.T, dir string, firstSeq, lastSeq, fileLimit int) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, dir, strconv.Itoa(firstSeq), strconv.Itoa(lastSeq), strconv.Itoa(fileLimit))
	cmd.Env = append(os.Environ(), writerEnv+"=1", "GOGC=off") // Its life is too short to need a collection.
	return cmd
}

// requireWritten checks that the log is what writers write, and returns its end.
func requireWritten(t *testing.T, dir string) int64 {
	t.Helper()
	log, err := openFiles(t, dir).Load(t.Context(), testKey, 1)
	require.NoError(t, err)
	require.NotEmpty(t, log)
	require.True(t, log[0].Seq == 1 || log[0].Snapshot)
	for i, batch := range log {
		require.True(t, assert.ObjectsAreEqual(written(log[0].Seq+int64(i)), batch), "batch %d", batch.Seq)
	}
	return log[len(log)-1].Seq
}

func TestAKilledWriterLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	kills := 200
	if testing.Short() {
		kills = 20
	}
	dir, random, torn := t.TempDir(), rand.New(rand.NewPCG(1, 2)), 0
	path := filepath.Join(dir, keyID(testKey)+logSuffix)
	var end int64
	for range kills {
		cmd := writer(t, dir, int(end)+1, 1<<30, 0)
		cmd.Stderr = os.Stderr
		pipe, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		out := bufio.NewReader(pipe)
		first, err := out.ReadString('\n')
		require.NoError(t, err)
		if awaitWrite(path); random.IntN(4) == 0 { // Some kills fall later, around the sync.
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		}
		require.NoError(t, cmd.Process.Kill())
		rest, err := io.ReadAll(out)
		require.NoError(t, err)
		require.ErrorContains(t, cmd.Wait(), "killed")

		acknowledged := strings.Fields(first + string(rest))
		last, err := strconv.ParseInt(acknowledged[len(acknowledged)-1], 10, 64)
		require.NoError(t, err)
		end = requireWritten(t, dir)
		require.Contains(t, []int64{last, last + 1}, end)
		require.ErrorIs(t, openFiles(t, dir).Append(t.Context(), testKey, numbered(end, 0)), contextmgr.ErrConflict)
		if _, err := os.Stat(path + tempSuffix); err == nil || lastByte(t, path) != '\n' {
			torn++
		}
	}
	t.Logf("%d of %d kills left half a batch or an unfinished snapshot", torn, kills)
}

func lastByte(t *testing.T, path string) byte {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Seek(-1, io.SeekEnd)
	require.NoError(t, err)
	last, err := bufio.NewReader(file).ReadByte()
	require.NoError(t, err)
	return last
}

// awaitWrite returns as soon as a write is seen to begin.
func awaitWrite(path string) {
	const patience = 10 * time.Millisecond
	size := func() int64 {
		info, err := os.Stat(path)
		if _, tempErr := os.Stat(path + tempSuffix); err != nil || tempErr == nil {
			return -1
		}
		return info.Size()
	}
	before := size()
	for start := time.Now(); size() == before && time.Since(start) < patience; {
	}
}

func TestTwoProcessesNeverWinTheSameSeq(t *testing.T) {
	const last = 60
	dir := t.TempDir()
	var out [2]strings.Builder
	var cmds []*exec.Cmd
	for i := range out {
		cmd := writer(t, dir, 1, last, 0)
		cmd.Stdout, cmd.Stderr = &out[i], os.Stderr
		require.NoError(t, cmd.Start())
		cmds = append(cmds, cmd)
	}
	for _, cmd := range cmds {
		require.NoError(t, cmd.Wait())
	}
	var want []string
	for seq := 1; seq <= last; seq++ {
		want = append(want, strconv.Itoa(seq))
	}
	assert.ElementsMatch(t, want, strings.Fields(out[0].String()+out[1].String()))
	assert.EqualValues(t, last, requireWritten(t, dir))
}

func TestAWriteThatRunsOutOfRoomChangesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for name, tc := range map[string]struct{ before, limit int }{
		"append":   {before: 1, limit: 300 << 10},
		"snapshot": {before: 6, limit: 300 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, keyID(testKey)+logSuffix)
			require.NoError(t, writer(t, dir, 1, tc.before, 0).Run())
			before := readFile(t, path)

			out, err := writer(t, dir, 1, 10, tc.limit).CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(out), "file too large")
			assert.True(t, assert.ObjectsAreEqual(before, readFile(t, path)))
			assert.NoFileExists(t, path+tempSuffix)

			require.NoError(t, writer(t, dir, 1, 10, 0).Run())
			assert.EqualValues(t, 10, requireWritten(t, dir))
		})
	}
}
