// Package media finds what decides the cost of an inline image, document, sound
// or video. It decodes only the headers that it needs, except in a PDF.
package media

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
)

// AssumedDuration is what a recording of unknown length is taken to last.
const AssumedDuration = 2 * time.Minute

// Describe returns what base64 data says of itself. The MIME type is used
// where the format is unknown. What cannot be read is left zero.
func Describe(mimeType, data string) contextmgr.Media {
	f := newFile(data)
	m := sniff(f)
	m.Type, m.Ref = cmp.Or(m.Type, mimeType), digest(string(f))
	return m
}

// Text decodes base64 data whose MIME type says that it is text.
func Text(mimeType, data string) (string, bool) {
	if !strings.HasPrefix(mimeType, "text/") && mimeType != "application/json" && mimeType != "application/xml" {
		return "", false
	}
	f := newFile(data)
	text := f.read(0, f.size())
	return strings.ToValidUTF8(string(text), "\uFFFD"), text != nil
}

// SplitURL returns the MIME type and the base64 data of a data URL.
func SplitURL(url string) (mimeType, data string, ok bool) {
	rest, ok := strings.CutPrefix(url, "data:")
	if !ok {
		return "", "", false
	}
	header, data, _ := strings.Cut(rest, ",")
	mimeType, _, _ = strings.Cut(header, ";")
	return mimeType, data, true
}

func sniff(f file) contextmgr.Media {
	head := f.read(0, 32)
	has := func(offset int, magic string) bool {
		return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
	}
	switch {
	case len(head) < 32:
		return contextmgr.Media{}
	case has(0, "\x89PNG"):
		return picture("image/png", binary.BigEndian.Uint32(head[16:]), binary.BigEndian.Uint32(head[20:]))
	case has(0, "GIF8"):
		return picture("image/gif", little16(head[6:]), little16(head[8:]))
	case has(0, "\xff\xd8\xff"):
		return jpeg(f)
	case has(0, "RIFF") && has(8, "WEBP"):
		return webp(head)
	case has(0, "%PDF"):
		return contextmgr.Media{Type: "application/pdf", Pages: pdfPages(f.read(0, f.size()))}
	case has(0, "RIFF") && has(8, "WAVE"):
		return contextmgr.Media{Type: "audio/wav", Duration: wavDuration(f)}
	case has(0, "fLaC"):
		packed := binary.BigEndian.Uint64(head[18:]) // The sample rate is at the top, and the samples at the bottom.
		return contextmgr.Media{Type: "audio/flac", Duration: duration(packed&(1<<36-1), packed>>44)}
	case has(0, "OggS"):
		return contextmgr.Media{Duration: oggDuration(f)}
	case has(4, "ftyp"):
		return contextmgr.Media{Duration: mp4Duration(f)}
	case has(0, "ID3") || head[0] == 0xff:
		return contextmgr.Media{Duration: mp3Duration(f)}
	}
	return contextmgr.Media{}
}

// file is unpadded base64, in either alphabet, that can be read at any offset.
type file string

func newFile(data string) file {
	if strings.Contains(data, "\n") {
		data = strings.NewReplacer("\n", "", "\r", "").Replace(data)
	}
	return file(strings.TrimRight(data, "="))
}

func (f file) size() int { return base64.RawStdEncoding.DecodedLen(len(f)) }

// read returns up to n bytes, or nil if there are none or they are not base64.
func (f file) read(offset, n int) []byte {
	if offset < 0 || offset >= f.size() {
		return nil
	}
	text := string(f[offset/3*4 : min(len(f), (offset+n+2)/3*4)])
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		data, err = base64.RawURLEncoding.DecodeString(text)
	}
	if err != nil || len(data) < offset%3 {
		return nil
	}
	data = data[offset%3:]
	return data[:min(n, len(data))]
}

// digest tells one file from another within a conversation. It runs over every
// file in every request, so it uses checksums that processors have built in.
func digest(data string) string {
	var first, second uint32
	buffer, castagnoli := make([]byte, min(len(data), 4096)), crc32.MakeTable(crc32.Castagnoli)
	for rest := data; rest != ""; {
		n := copy(buffer, rest)
		first = crc32.Update(first, crc32.IEEETable, buffer[:n])
		second = crc32.Update(second, castagnoli, buffer[:n])
		rest = rest[n:]
	}
	return fmt.Sprintf("inline:%08x%08x", first, second)
}
