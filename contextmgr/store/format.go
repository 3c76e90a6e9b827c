package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

// A log file is named by the SHA-256 of its key, in hexadecimal, with ".log". It is lines of text:
//
//	winnow-log 1
//	CRC OFFSET SEQ         the mark, the only line that is ever overwritten
//	CRC ORIGIN FIRST KEY
//	CRC SEQ KIND DATA      one line for each batch
//
// CRC is the CRC-32 (IEEE), in eight hexadecimal digits, of what follows its space, up to the
// newline. The mark is two numbers of 19 digits: batch SEQ starts at byte OFFSET, and all before it
// has been synced. ORIGIN tells this log from a deleted one with the same key, FIRST is the number
// of its first batch, and KEY is percent-encoded. KIND is snapshot or changes.
//
// A write counts as torn only if it is the last line, lies after the mark, and is unfinished or has
// a blank 512-byte sector. A snapshot is written to NAME.log.tmp and renamed. Whoever uses a log
// holds an exclusive lock on locks/NN, where NN is the first byte of the hash modulo 64, in two
// decimal digits.
//
// A SQL store holds the same in four tables, with times in Unix nanoseconds:
//
//   - winnow_v1_logs has a row for each conversation. Its id is the same hash, and its name the
//     percent-encoded key.
//   - winnow_v1_batches has one for each batch, with the CRC-32 of its data as checksum.
//   - winnow_v1_writes has each conversation's last write, and winnow_v1_damaged the batches that
//     were set aside.
const (
	magic      = "winnow-log 1\n"
	markOffset = int64(len(magic))
	sumLength  = len("0a1b2c3d ")

	kindSnapshot = "snapshot"
	kindChanges  = "changes"
)

// position is where a batch starts, or would.
type position struct{ offset, seq int64 }

type header struct {
	key    string
	origin int64
	first  position

	// mark splits the file: all before it has been synced, so only what follows
	// can be torn. It also saves reading the whole file to find its end.
	mark position
}

// seal makes a line of fields, with their checksum in front.
func seal(fields []byte) []byte {
	line := make([]byte, 0, sumLength+len(fields)+1)
	line = fmt.Appendf(line, "%08x ", checksum(fields))
	return append(append(line, fields...), '\n')
}

func encodeMark(mark position) []byte {
	return seal(fmt.Appendf(nil, "%019d %019d", mark.offset, mark.seq))
}

func encodeBatch(batch contextmgr.Batch) []byte {
	kind := kindChanges
	if batch.Snapshot {
		kind = kindSnapshot
	}
	return seal(append(fmt.Appendf(nil, "%d %s ", batch.Seq, kind), batch.Data...))
}

func (h header) encode() []byte {
	return slices.Concat([]byte(magic), encodeMark(h.mark), seal(fmt.Appendf(nil, "%d %d %s", h.origin, h.first.seq, url.PathEscape(h.key))))
}

// encodeFile returns a whole file that holds one batch.
func encodeFile(key string, batch contextmgr.Batch) []byte {
	file := append(header{key: key, origin: batch.Origin, first: position{seq: batch.Seq}}.encode(), encodeBatch(batch)...)
	copy(file[markOffset:], encodeMark(position{int64(len(file)), batch.Seq + 1}))
	return file
}

// decodeBatch takes only a line that is whole, and whose checksum holds.
func decodeBatch(line []byte, origin int64) (contextmgr.Batch, bool) {
	line, whole := bytes.CutSuffix(line, []byte("\n"))
	fields := bytes.SplitN(line, []byte(" "), 4)
	if !whole || len(fields) < 4 || string(fields[0]) != fmt.Sprintf("%08x", checksum(line[len(fields[0])+1:])) {
		return contextmgr.Batch{}, false
	}
	seq, err := strconv.ParseInt(string(fields[1]), 10, 64)
	kind := string(fields[2])
	batch := contextmgr.Batch{Seq: seq, Origin: origin, Data: fields[3], Snapshot: kind == kindSnapshot}
	return batch, err == nil && (batch.Snapshot || kind == kindChanges)
}

// readHeader takes only what encode would write, which checks the sums too.
func readHeader(file io.Reader) (h header, err error) {
	var text string
	lines := bufio.NewReaderSize(file, 512)
	for range 3 {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return h, err
		}
		text += line
	}
	var sum, name string
	_, _ = fmt.Sscanf(text, magic+"%s %d %d\n%s %d %d %s", &sum, &h.mark.offset, &h.mark.seq, &sum, &h.origin, &h.first.seq, &name)
	h.key, _ = url.PathUnescape(name)
	h.first.offset = int64(len(text))
	// A version must end its line, or a lost newline would pass for a newer format.
	var version int
	switch _, unread := fmt.Sscanf(text, "winnow-log %d\n", &version); {
	case unread == nil && version > 1:
		return h, fmt.Errorf("%w: the file has format version %d and this release reads up to 1: upgrade Winnow", contextmgr.ErrNewerFormat, version)
	case strings.HasSuffix(text, "\r\n"):
		return h, damage("its line endings were changed to CRLF")
	case !strings.HasPrefix(text, magic):
		return h, damage("it does not start with %q", magic)
	case text != string(h.encode()), h.first.seq < 1, h.mark.seq <= h.first.seq, h.mark.offset <= h.first.offset:
		return h, damage("its header is altered")
	}
	return h, nil
}
