package media

import (
	"bytes"
	"compress/zlib"
	"io"
)

// maxInflated bounds the work spent on a PDF's compressed objects.
const maxInflated = 16 << 20

// pdfPages counts page objects, those packed in object streams included. A page
// that was revised in place counts twice, which errs high.
func pdfPages(pdf []byte) int {
	pages, room := countPages(pdf), int64(maxInflated)
	for range maxSegments {
		_, pdf, _ = bytes.Cut(pdf, []byte("/ObjStm"))
		_, pdf, _ = bytes.Cut(pdf, []byte("stream"))
		if len(pdf) == 0 || room <= 0 {
			break
		}
		var stream []byte
		stream, pdf, _ = bytes.Cut(pdf, []byte("endstream"))
		inflater, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(stream, "\r\n")))
		if err != nil {
			continue
		}
		objects, _ := io.ReadAll(io.LimitReader(inflater, room)) // A damaged stream still counts as far as it goes.
		pages += countPages(objects)
		room -= int64(len(objects))
	}
	return pages
}

func countPages(objects []byte) (pages int) {
	for len(objects) > 0 {
		_, objects, _ = bytes.Cut(objects, []byte("/Type"))
		rest, ok := bytes.CutPrefix(bytes.TrimLeft(objects, " \t\r\n"), []byte("/Page"))
		if ok && len(rest) > 0 && bytes.IndexByte([]byte(" \t\r\n/>"), rest[0]) >= 0 {
			pages++
		}
	}
	return pages
}
