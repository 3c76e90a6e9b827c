package media

import (
	"encoding/binary"

	"github.com/winnow/winnow/contextmgr"
)

// maxSide keeps a damaged header from overflowing the sums that price an image.
const maxSide = 1 << 16

func picture(mimeType string, width, height uint32) contextmgr.Media {
	if width > maxSide || height > maxSide {
		width, height = 0, 0
	}
	return contextmgr.Media{Type: mimeType, Width: int(width), Height: int(height)}
}

func little16(b []byte) uint32 { return uint32(binary.LittleEndian.Uint16(b)) }
func little24(b []byte) uint32 { return little16(b) | uint32(b[2])<<16 }
func big16(b []byte) uint32    { return uint32(binary.BigEndian.Uint16(b)) }

func webp(head []byte) contextmgr.Media {
	const fourteenBits = 1<<14 - 1
	var width, height uint32
	switch string(head[12:16]) {
	case "VP8 ":
		width, height = little16(head[26:])&fourteenBits, little16(head[28:])&fourteenBits
	case "VP8L":
		packed := binary.LittleEndian.Uint32(head[21:])
		width, height = packed&fourteenBits+1, packed>>14&fourteenBits+1
	case "VP8X":
		width, height = little24(head[24:])+1, little24(head[27:])+1
	}
	return picture("image/webp", width, height)
}

// maxSegments bounds the walk over a file's segments, chunks or boxes.
const maxSegments = 1000

func jpeg(f file) contextmgr.Media {
	offset := 2
	for range maxSegments {
		segment := f.read(offset, 9)
		if len(segment) < 9 || segment[0] != 0xff {
			break
		}
		switch marker := segment[1]; {
		case marker == 0xff: // Padding.
			offset++
		case marker&0xf0 == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc: // A frame starts.
			return picture("image/jpeg", big16(segment[7:]), big16(segment[5:]))
		default:
			offset += 2 + int(big16(segment[2:]))
		}
	}
	return picture("image/jpeg", 0, 0)
}
