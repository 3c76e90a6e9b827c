package transport

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/winnow/winnow/internal/provider"
)

// tap passes a body on as it is, and calls ended once, when it ends or is closed.
type tap struct {
	body  io.ReadCloser
	keeps bool // ended gets a copy, up to about [provider.MaxBody]
	ended func(kept string, err error)

	closed  atomic.Bool
	reading sync.Mutex
	kept    strings.Builder
	err     error // came with the last bytes
	done    bool
}

func (t *tap) Read(p []byte) (int, error) {
	t.reading.Lock()
	n, err := 0, t.err
	if err == nil {
		n, err = t.body.Read(p)
	}
	if n > 0 && err != nil {
		t.err, err = err, nil // The bytes must not wait for ended.
	}
	if t.keeps && t.kept.Len() <= provider.MaxBody {
		t.kept.Write(p[:n])
	}
	t.reading.Unlock()
	if err != nil || t.closed.Load() {
		t.end(err)
	}
	return n, err
}

func (t *tap) Close() error {
	t.closed.Store(true)
	defer t.end(nil)
	return t.body.Close()
}

// end leaves the work to a Read that is under way, which Close must not wait for.
func (t *tap) end(err error) {
	if !t.reading.TryLock() {
		return
	}
	defer t.reading.Unlock()
	if err = cmp.Or(err, t.err); errors.Is(err, io.EOF) {
		err = nil
	}
	if !t.done {
		t.done = true
		t.ended(t.kept.String(), err)
	}
}
