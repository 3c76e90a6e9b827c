package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/winnow/winnow/contextmgr"
)

// logReader reads one log file. It never changes it.
type logReader struct {
	header
	file io.ReaderAt
	size int64
}

func newLogReader(file io.ReaderAt, size int64) (logReader, error) {
	h, err := readHeader(io.NewSectionReader(file, 0, size))
	return logReader{header: h, file: file, size: size}, err
}

// read returns the batches from a Seq on, and where the next one belongs. It
// reads only those batches and what follows the mark.
func (r logReader) read(from int64) ([]contextmgr.Batch, position, error) {
	if r.size < r.mark.offset {
		return nil, position{}, fmt.Errorf("%w: it was cut to %d bytes from at least %d", contextmgr.ErrDamaged, r.size, r.mark.offset)
	}
	at, err := r.seek(from)
	if err != nil {
		return nil, at, err
	}
	var batches []contextmgr.Batch
	lines := bufio.NewReader(io.NewSectionReader(r.file, at.offset, r.size-at.offset))
	for at.offset < r.size {
		line, err := lines.ReadBytes('\n')
		if err != nil && (!errors.Is(err, io.EOF) || len(line) == 0) {
			return nil, at, err
		}
		batch, ok := decodeBatch(line, r.origin)
		if !ok && r.torn(line, at.offset) {
			break
		}
		if !ok || batch.Seq != at.seq {
			return nil, at, fmt.Errorf("%w: batch %d, at byte %d, is altered or missing", contextmgr.ErrDamaged, at.seq, at.offset)
		}
		if batch.Seq >= from {
			batches = append(batches, batch)
		}
		at = position{at.offset + int64(len(line)), at.seq + 1}
		if (at.seq == r.mark.seq) != (at.offset == r.mark.offset) {
			return nil, at, fmt.Errorf("%w: batch %d does not end where the header says", contextmgr.ErrDamaged, batch.Seq)
		}
	}
	return batches, at, nil
}

// seek finds a batch by counting lines back from the mark.
func (r logReader) seek(seq int64) (position, error) {
	switch {
	case seq <= r.first.seq:
		return r.first, nil
	case seq >= r.mark.seq:
		return r.mark, nil
	}
	newlines := r.mark.seq - seq + 1
	buffer := make([]byte, 8<<10)
	for end := r.mark.offset; end > r.first.offset; {
		start := max(r.first.offset, end-int64(len(buffer)))
		chunk := buffer[:end-start]
		if _, err := r.file.ReadAt(chunk, start); err != nil {
			return position{}, err
		}
		for i := bytes.LastIndexByte(chunk, '\n'); i >= 0; i = bytes.LastIndexByte(chunk[:i], '\n') {
			if newlines--; newlines == 0 {
				return position{start + int64(i) + 1, seq}, nil
			}
		}
		end = start
	}
	return r.first, nil // Lines are missing, and reading them all will say which.
}

// torn reports whether a bad line is a write that a crash interrupted, as
// opposed to one that was finished and damaged later.
func (r logReader) torn(line []byte, offset int64) bool {
	if offset < r.mark.offset || offset+int64(len(line)) < r.size {
		return false
	}
	if hasBlankSector(line, offset) {
		return true
	}
	last := len(line) - 1
	if line[last] == '\n' {
		return false
	}
	_, onlyNewlineChanged := decodeBatch(append(line[:last:last], '\n'), r.origin)
	return !onlyNewlineChanged
}

// hasBlankSector finds what a power cut leaves when the file has grown but
// some of its data has not reached the disk. No batch holds a NUL.
func hasBlankSector(line []byte, offset int64) bool {
	const sector = 512
	for room := int(sector - offset%sector); len(line) > 0; room = sector {
		n := min(room, len(line))
		if len(bytes.TrimLeft(line[:n], "\x00")) == 0 {
			return true
		}
		line = line[n:]
	}
	return false
}
