package store

import (
	"bytes"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
)

func decode(content []byte, from int64) ([]contextmgr.Batch, error) {
	log, err := decodeLog(bytes.NewReader(content), int64(len(content)), max(1, from))
	return log.batches, err
}

func TestACutFileIsTornOnlyWithinTheLastWrite(t *testing.T) {
	_, path, log := filled(t, 10, 10, 600)
	content := readFile(t, path)
	lastWrite := len(content) - len(encodeBatch(log[2]))
	for size := range len(content) {
		got, err := decode(content[:size], 1)
		if size < lastWrite {
			require.ErrorIs(t, err, contextmgr.ErrDamaged, "cut to %d bytes", size)
			continue
		}
		require.NoError(t, err, "cut to %d bytes", size)
		require.Equal(t, log[:2], got)
	}
}

func TestEveryFlippedBitIsReported(t *testing.T) {
	_, path, _ := filled(t, 3, 3, 3)
	content := readFile(t, path)
	for bit := range len(content) * 8 {
		content[bit/8] ^= 1 << (bit % 8)
		_, err := decode(content, 1)
		require.Error(t, err, "%q", content)
		content[bit/8] ^= 1 << (bit % 8)
	}
}

func TestATornWriteIsRepairedByTheNextAppend(t *testing.T) {
	for name, tear := range map[string]func(content []byte, lastWrite int) []byte{
		"cut short":     func(c []byte, _ int) []byte { return c[:len(c)-100] },
		"no newline":    func(c []byte, _ int) []byte { return c[:len(c)-1] },
		"all zeros":     func(c []byte, last int) []byte { clear(c[last:]); return c },
		"a lost sector": func(c []byte, _ int) []byte { clear(c[1024:1536]); return c },
	} {
		t.Run(name, func(t *testing.T) {
			s, path, log := filled(t, 10, 10, 2000)
			content := readFile(t, path)
			writeFile(t, path, tear(content, len(content)-len(encodeBatch(log[2]))))
			requireLog(t, s, log[:2])

			require.NoError(t, s.Append(t.Context(), testKey, numbered(3, 5)))
			_, unbroken, _ := filled(t, 10, 10, 5)
			assert.Equal(t, readFile(t, unbroken), readFile(t, path))
		})
	}
}

func TestDamageIsReportedAndLeftAsItIs(t *testing.T) {
	lines := func(edit func([][]byte) [][]byte) func([]byte) []byte {
		return func(c []byte) []byte { return bytes.Join(edit(bytes.SplitAfter(c, []byte("\n"))), nil) }
	}
	for name, tc := range map[string]struct {
		damage func([]byte) []byte
		want   string
	}{
		"emptied":        {func([]byte) []byte { return nil }, "does not start with"},
		"zeroed to end":  {func(c []byte) []byte { clear(c[1024:]); return c }, "batch 2"},
		"a lost line":    {lines(func(l [][]byte) [][]byte { return slices.Delete(l, 4, 5) }), "batch 2"},
		"a doubled line": {lines(func(l [][]byte) [][]byte { return slices.Insert(l, 4, l[4]) }), "batch 3"},
		"swapped lines":  {lines(func(l [][]byte) [][]byte { l[4], l[5] = l[5], l[4]; return l }), "batch 2"},
		"CRLF":           {func(c []byte) []byte { return bytes.ReplaceAll(c, []byte("\n"), []byte("\r\n")) }, "CRLF"},
		"a lost newline": {func(c []byte) []byte { c[len(magic)-1] = '0'; return c }, "does not start with"},
		"edited":         {func(c []byte) []byte { return bytes.Replace(c, []byte("batch 4"), []byte("botch 4"), 1) }, "batch 4"},
	} {
		t.Run(name, func(t *testing.T) {
			s, path, _ := filled(t, 600, 600, 600, 600)
			damaged := tc.damage(readFile(t, path))
			writeFile(t, path, damaged)
			_, err := s.Load(t.Context(), testKey, 1)
			require.ErrorIs(t, err, contextmgr.ErrDamaged)
			assert.ErrorContains(t, err, path)
			assert.ErrorContains(t, err, tc.want)
			assert.Error(t, s.Append(t.Context(), testKey, numbered(1, 0)))
			assert.True(t, bytes.Equal(damaged, readFile(t, path)))
		})
	}
}

func TestANewerFileIsRefused(t *testing.T) {
	s, path, _ := filled(t, 0)
	writeFile(t, path, []byte("winnow-log 2\nsomething new"))
	_, err := s.Load(t.Context(), testKey, 1)
	require.ErrorContains(t, err, "format version 2")
	require.NotErrorIs(t, err, contextmgr.ErrDamaged)
	require.ErrorContains(t, s.Append(t.Context(), testKey, numbered(1, 0)), "upgrade")
}

// longLog returns a file as n appends leave it.
func longLog(n int64, size int) []byte {
	content := encodeFile(testKey, numbered(1, size))
	for seq := int64(2); seq <= n; seq++ {
		copy(content[markOffset:], encodeMark(position{int64(len(content)), seq}))
		content = append(content, encodeBatch(numbered(seq, size))...)
	}
	return content
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.bytes += len(p)
	return r.ReaderAt.ReadAt(p, offset)
}

func TestCatchingUpReadsOnlyTheEnd(t *testing.T) {
	const n = 10_000
	content := longLog(n, 200)
	for from, want := range map[int64]int{math.MaxInt64: 0, n: 1, n - 99: 100} {
		file := &countingReader{ReaderAt: bytes.NewReader(content)}
		log, err := decodeLog(file, int64(len(content)), from)
		require.NoError(t, err)
		assert.Len(t, log.batches, want)
		assert.Equal(t, position{int64(len(content)), n + 1}, log.end)
		assert.Less(t, file.bytes, 1024+want*600)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(longLog(1, 0), int64(1), false)
	f.Add(longLog(5, 3), int64(3), true)
	f.Add(append(longLog(3, 3), "0badf00d 4 chan"...), int64(2), true)
	f.Fuzz(func(t *testing.T, content []byte, from int64, fixSums bool) {
		if fixSums { // Otherwise few inputs get past the checksums.
			lines := bytes.SplitAfter(content, []byte("\n"))
			for i, line := range lines {
				if i > 0 && i < len(lines)-1 && len(line) > sumLength {
					lines[i] = seal(line[sumLength : len(line)-1])
				}
			}
			content = bytes.Join(lines, nil)
		}
		tail, tailErr := decode(content, from)
		all, err := decode(content, 1)
		if err != nil {
			return
		}
		require.NoError(t, tailErr)
		require.NotEmpty(t, all)
		all = slices.DeleteFunc(all, func(b contextmgr.Batch) bool { return b.Seq < from })
		require.Equal(t, append([]contextmgr.Batch{}, all...), append([]contextmgr.Batch{}, tail...))
	})
}
