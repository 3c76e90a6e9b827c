package provider

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
)

// MaxBody is the most bytes of a request, a reply or one event that are read
// into memory.
const MaxBody = 64 << 20

// ReadCloser reads from one thing and closes another.
type ReadCloser struct {
	io.Reader
	io.Closer
}

// ReadBody reads a body of the given length, or -1 if that is unknown. It stops
// one byte past [MaxBody]. A string can be parsed with no further copy.
func ReadBody(body io.Reader, length int64) (string, error) {
	// A length costs its sender nothing to claim, so a greater one than this is
	// believed only when this much has come.
	const mostTrusted = 8 << 20
	var text strings.Builder
	var start []byte
	if length > mostTrusted {
		var err error
		if start, err = io.ReadAll(io.LimitReader(body, mostTrusted)); err != nil || len(start) < mostTrusted {
			return string(start), err
		}
	}
	text.Grow(int(min(max(0, length), MaxBody+1)))
	text.Write(start)
	// A body in memory, as SDKs send, can be copied in one go.
	if _, whole := body.(io.WriterTo); !whole || length <= 0 || length > MaxBody {
		body = io.LimitReader(body, int64(MaxBody+1-len(start)))
	}
	_, err := io.Copy(&text, body)
	return text.String(), err
}

// Decompress undoes gzip, which some servers use unasked. It reports whether
// the body can now be read.
func Decompress(resp *http.Response) bool {
	switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
	case "", "identity":
		resp.Header.Del("Content-Encoding")
		return true
	case "gzip", "x-gzip":
		resp.Body = ReadCloser{&lazyGzip{source: resp.Body}, resp.Body}
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.ContentLength, resp.Uncompressed = -1, true
		return true
	default:
		return false
	}
}

// lazyGzip does not wait for the first bytes until it is read.
type lazyGzip struct {
	source io.Reader
	reader *gzip.Reader
}

func (z *lazyGzip) Read(p []byte) (n int, err error) {
	if z.reader == nil {
		if z.reader, err = gzip.NewReader(z.source); err != nil {
			return 0, err
		}
	}
	return z.reader.Read(p)
}
