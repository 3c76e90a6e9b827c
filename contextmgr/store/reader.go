package store

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/winnow/winnow/contextmgr"
)

// logFile is what has been read of one log.
type logFile struct {
	header
	size    int64
	batches []contextmgr.Batch
	end     position // where the next batch belongs
}

func (l logFile) exists() bool { return l.size > 0 }

// headerOnly is a Seq from which nothing but the header is read.
const headerOnly = math.MinInt64

// readLog reads a log's batches from a Seq on. A missing file is an empty log.
func readLog(path string, from int64) (logFile, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return logFile{end: position{seq: 1}}, nil
	} else if err != nil {
		return logFile{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return logFile{}, err
	} else if info.IsDir() {
		return logFile{}, damage("it is a folder")
	}
	log, err := decodeLog(file, info.Size(), from)
	if err != nil {
		return logFile{}, err
	} else if filepath.Base(path) != keyID(log.key)+logSuffix {
		return logFile{}, damage("the file belongs to another key")
	}
	return log, nil
}

// decodeLog reads only the header, the batches asked for and what follows the mark.
func decodeLog(file io.ReaderAt, size, from int64) (l logFile, err error) {
	l.size = size
	if l.header, err = readHeader(io.NewSectionReader(file, 0, size)); err != nil || from == headerOnly {
		return l, err
	}
	if size < l.mark.offset {
		return l, damage("it was cut to %d bytes from at least %d", size, l.mark.offset)
	}
	if l.end, err = l.seek(file, from); err != nil {
		return l, err
	}
	lines := bufio.NewReader(io.NewSectionReader(file, l.end.offset, size-l.end.offset))
	for l.end.offset < size {
		line, err := lines.ReadBytes('\n')
		if err != nil && (!errors.Is(err, io.EOF) || len(line) == 0) {
			return l, err
		}
		batch, ok := decodeBatch(line, l.origin)
		if !ok && l.torn(line) {
			break
		}
		if !ok || batch.Seq != l.end.seq {
			return l, damage("batch %d, at byte %d, is altered or missing", l.end.seq, l.end.offset)
		}
		if batch.Seq >= from {
			l.batches = append(l.batches, batch)
		}
		l.end = position{l.end.offset + int64(len(line)), batch.Seq + 1}
		if (l.end.seq == l.mark.seq) != (l.end.offset == l.mark.offset) {
			return l, damage("batch %d does not end where the header says", batch.Seq)
		}
	}
	return l, nil
}

// seek finds a batch by counting lines back from the mark.
func (h header) seek(file io.ReaderAt, seq int64) (position, error) {
	switch {
	case seq <= h.first.seq:
		return h.first, nil
	case seq >= h.mark.seq:
		return h.mark, nil
	}
	newlines := h.mark.seq - seq + 1
	buffer := make([]byte, 8<<10)
	for end := h.mark.offset; end > h.first.offset; {
		start := max(h.first.offset, end-int64(len(buffer)))
		chunk := buffer[:end-start]
		if _, err := file.ReadAt(chunk, start); err != nil {
			return position{}, err
		}
		for i := bytes.LastIndexByte(chunk, '\n'); i >= 0; i = bytes.LastIndexByte(chunk[:i], '\n') {
			if newlines--; newlines == 0 {
				return position{start + int64(i) + 1, seq}, nil
			}
		}
		end = start
	}
	return h.first, nil // Lines are missing, and reading them all will say which.
}

// torn reports whether a bad line at the end is a write that a crash interrupted, as
// opposed to one that was finished and damaged later.
func (l logFile) torn(line []byte) bool {
	if l.end.offset < l.mark.offset || l.end.offset+int64(len(line)) < l.size {
		return false
	}
	// A power cut leaves a blank sector if the file has grown but some of its data
	// has not reached the disk. No batch holds a NUL.
	const sector = 512
	for start := -int(l.end.offset % sector); start < len(line); start += sector {
		if len(bytes.TrimLeft(line[max(0, start):min(start+sector, len(line))], "\x00")) == 0 {
			return true
		}
	}
	last := len(line) - 1
	_, onlyNewlineChanged := decodeBatch(append(line[:last:last], '\n'), l.origin)
	return line[last] != '\n' && !onlyNewlineChanged
}
