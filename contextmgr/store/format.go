package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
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
	magic       = "winnow-log "
	fileVersion = 1
	markOffset  = int64(len(magic + "1\n"))
	sumLength   = len("0a1b2c3d ")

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

// unseal returns the n fields of a line, if it is whole and its checksum holds.
func unseal(line []byte, n int) ([][]byte, bool) {
	if len(line) <= sumLength || line[len(line)-1] != '\n' {
		return nil, false
	}
	body := line[sumLength : len(line)-1]
	if string(line[:sumLength]) != fmt.Sprintf("%08x ", checksum(body)) {
		return nil, false
	}
	fields := bytes.SplitN(body, []byte(" "), n)
	return fields, len(fields) == n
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

// encodeFile returns a whole file that holds one batch.
func encodeFile(key string, batch contextmgr.Batch) []byte {
	file := fmt.Appendf(nil, "%s%d\n", magic, fileVersion)
	file = append(file, encodeMark(position{})...)
	file = append(file, seal(fmt.Appendf(nil, "%d %d %s", batch.Origin, batch.Seq, url.PathEscape(key)))...)
	file = append(file, encodeBatch(batch)...)
	copy(file[markOffset:], encodeMark(position{int64(len(file)), batch.Seq + 1}))
	return file
}

func decodeBatch(line []byte, origin int64) (contextmgr.Batch, bool) {
	fields, ok := unseal(line, 3)
	if !ok {
		return contextmgr.Batch{}, false
	}
	seq, err := parseInt(fields[0])
	kind := string(fields[1])
	batch := contextmgr.Batch{Seq: seq, Origin: origin, Data: fields[2], Snapshot: kind == kindSnapshot}
	return batch, err == nil && (batch.Snapshot || kind == kindChanges)
}

func readHeader(file io.Reader) (header, error) {
	var h header
	var lines [3][]byte
	r := bufio.NewReaderSize(file, 512)
	for i := range lines {
		line, err := r.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return h, err
		}
		lines[i] = line
		h.first.offset += int64(len(line))
	}
	if err := checkVersion(string(lines[0])); err != nil {
		return h, err
	}
	mark, markOK := unseal(lines[1], 2)
	name, nameOK := unseal(lines[2], 3)
	if !markOK || !nameOK {
		return h, fmt.Errorf("%w: its header fails the checksum", contextmgr.ErrDamaged)
	}
	var errs [5]error
	h.mark.offset, errs[0] = parseInt(mark[0])
	h.mark.seq, errs[1] = parseInt(mark[1])
	h.origin, errs[2] = parseInt(name[0])
	h.first.seq, errs[3] = parseInt(name[1])
	h.key, errs[4] = url.PathUnescape(string(name[2]))
	if errors.Join(errs[:]...) != nil || !bytes.Equal(lines[1], encodeMark(h.mark)) ||
		h.first.seq < 1 || h.mark.seq <= h.first.seq || h.mark.offset <= h.first.offset {
		return h, fmt.Errorf("%w: its header makes no sense", contextmgr.ErrDamaged)
	}
	return h, nil
}

func checkVersion(line string) error {
	if line == fmt.Sprintf("%s%d\n", magic, fileVersion) {
		return nil
	}
	number, ok := strings.CutPrefix(line, magic)
	if version, err := strconv.Atoi(strings.TrimSpace(number)); ok && err == nil && version > fileVersion {
		return fmt.Errorf("%w: the file has format version %d and this release reads up to %d: upgrade Winnow", contextmgr.ErrNewerFormat, version, fileVersion)
	}
	if ok && strings.HasSuffix(line, "\r\n") {
		return fmt.Errorf("%w: its line endings were changed to CRLF", contextmgr.ErrDamaged)
	}
	return fmt.Errorf("%w: it does not start with %q", contextmgr.ErrDamaged, magic+strconv.Itoa(fileVersion))
}

func parseInt(field []byte) (int64, error) { return strconv.ParseInt(string(field), 10, 64) }
