package media_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/media"
)

type sample struct {
	data string
	want contextmgr.Media
}

func zeros(n int) string     { return strings.Repeat("\x00", n) }
func little(n uint32) string { return string(binary.LittleEndian.AppendUint32(nil, n)) }
func big(n uint32) string    { return string(binary.BigEndian.AppendUint32(nil, n)) }

func samples(tb testing.TB) map[string]sample {
	var asPNG, asJPEG, asGIF, packed bytes.Buffer
	picture := image.NewGray(image.Rect(0, 0, 300, 20))
	require.NoError(tb, png.Encode(&asPNG, picture))
	require.NoError(tb, jpeg.Encode(&asJPEG, picture, nil))
	require.NoError(tb, gif.Encode(&asGIF, picture, nil))
	deflater := zlib.NewWriter(&packed)
	_, err := deflater.Write([]byte("<</Type/Page/Parent 1 0 R>><</Type/Page>>"))
	require.NoError(tb, err)
	require.NoError(tb, deflater.Close())

	sized := func(mimeType string) contextmgr.Media {
		return contextmgr.Media{Type: mimeType, Width: 300, Height: 20}
	}
	lasting := func(mimeType string) contextmgr.Media {
		return contextmgr.Media{Type: mimeType, Duration: 2 * time.Second}
	}
	wav := "RIFF\xff\xff\xff\xffWAVEfmt " + little(16) + zeros(8) + little(100) + zeros(4) + "data"
	return map[string]sample{
		"png":           {asPNG.String(), sized("image/png")},
		"jpeg":          {asJPEG.String(), sized("image/jpeg")},
		"gif":           {asGIF.String(), sized("image/gif")},
		"webp lossy":    {"RIFF....WEBPVP8 " + zeros(10) + little(300|20<<16) + zeros(4), sized("image/webp")},
		"webp lossless": {"RIFF....WEBPVP8L" + zeros(5) + little(299|19<<14) + zeros(8), sized("image/webp")},
		"webp extended": {"RIFF....WEBPVP8X" + zeros(8) + little(299|19<<24) + zeros(4), sized("image/webp")},
		"pdf": {
			"%PDF-1.5 <</Type /Pages>> <</Type /Page\n>> <</Type/ObjStm>>stream\r\n" + packed.String() + "\nendstream",
			contextmgr.Media{Type: "application/pdf", Pages: 3},
		},
		"wav":          {wav + little(200) + zeros(300), lasting("audio/wav")},
		"wav streamed": {wav + "\xff\xff\xff\xff" + zeros(200), lasting("audio/wav")},
		"mp3":          {"ID3\x04\x00\x00" + big(5) + zeros(5) + "\xff\xf3\x18\xc4" + zeros(1996), lasting("given")},
		"mp3 variable": {"\xff\xf3\x18\xc4" + zeros(9) + "Xing" + big(1) + big(250) + zeros(60), contextmgr.Media{Type: "given", Duration: 9 * time.Second}},
		"flac":         {"fLaC" + zeros(14) + big(8000<<12) + big(16000) + zeros(16), lasting("audio/flac")},
		"opus":         {"OggS" + zeros(24) + "OpusHead" + zeros(40) + "OggS\x00\x04" + little(96000) + zeros(20), lasting("given")},
		"mp4":          {big(16) + "ftyp" + zeros(8) + big(116) + "moov" + big(108) + "mvhd" + zeros(12) + big(600) + big(1200) + zeros(80), lasting("given")},
		"unknown":      {strings.Repeat("?", 100), contextmgr.Media{Type: "given"}},
	}
}

func TestDescribe(t *testing.T) {
	refs := map[string]bool{}
	for name, s := range samples(t) {
		standard := base64.StdEncoding.EncodeToString([]byte(s.data))
		for _, data := range []string{standard, base64.RawURLEncoding.EncodeToString([]byte(s.data)), standard[:10] + "\r\n" + standard[10:]} {
			got := media.Describe("given", data)
			got.Ref = ""
			assert.Equal(t, s.want, got, name)
		}
		ref := media.Describe("given", standard).Ref
		assert.False(t, refs[ref], name)
		refs[ref] = true
	}
}

func TestText(t *testing.T) {
	mimeType, data, ok := media.SplitURL("data:text/csv;charset=utf-8;base64,YSxi")
	require.True(t, ok)
	text, ok := media.Text(mimeType, data)
	assert.True(t, ok)
	assert.Equal(t, "a,b", text)
	_, ok = media.Text("image/png", data)
	assert.False(t, ok)
}

func FuzzDescribe(f *testing.F) {
	for _, s := range samples(f) {
		f.Add([]byte(s.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, text := range []string{base64.StdEncoding.EncodeToString(data), string(data)} {
			m := media.Describe("", text)
			require.GreaterOrEqual(t, min(m.Width, m.Height, m.Pages), 0)
			require.LessOrEqual(t, max(m.Width, m.Height), 1<<16)
			require.True(t, 0 <= m.Duration && m.Duration < 25*time.Hour)
		}
	})
}
