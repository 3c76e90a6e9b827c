package media

import (
	"bytes"
	"encoding/binary"
	"time"
)

// duration is zero where a damaged header would give more than a day.
func duration(units, perSecond uint64) time.Duration {
	if perSecond == 0 || units/perSecond > 24*60*60 {
		return 0
	}
	return time.Duration(float64(units) / float64(perSecond) * float64(time.Second))
}

func wavDuration(f file) time.Duration {
	offset, bytesPerSecond := 12, uint64(0)
	for range maxSegments {
		chunk := f.read(offset, 20)
		if len(chunk) < 20 {
			break
		}
		// A streamed file gives no true length.
		size := min(uint64(binary.LittleEndian.Uint32(chunk[4:])), uint64(f.size()-offset-8))
		switch string(chunk[:4]) {
		case "fmt ":
			bytesPerSecond = uint64(binary.LittleEndian.Uint32(chunk[16:]))
		case "data":
			if size == 0 {
				size = uint64(f.size() - offset - 8)
			}
			return duration(size, bytesPerSecond)
		}
		offset += 8 + int(size+size%2)
	}
	return 0
}

// oggDuration divides the position of the last page by the sample rate.
func oggDuration(f file) time.Duration {
	const largestPage, opusRate = 1 << 16, 48000
	head, rate := f.read(0, 64), uint64(0)
	if _, vorbis, _ := bytes.Cut(head, []byte("\x01vorbis")); len(vorbis) >= 9 {
		rate = uint64(binary.LittleEndian.Uint32(vorbis[5:]))
	} else if bytes.Contains(head, []byte("OpusHead")) {
		rate = opusRate
	}
	tail := f.read(max(0, f.size()-largestPage), largestPage)
	page := bytes.LastIndex(tail, []byte("OggS"))
	if page < 0 || len(tail) < page+14 {
		return 0
	}
	return duration(binary.LittleEndian.Uint64(tail[page+6:]), rate)
}

func mp4Duration(f file) time.Duration {
	offset := 0
	for range maxSegments {
		box := f.read(offset, 40)
		if len(box) < 40 {
			break
		}
		size := uint64(binary.BigEndian.Uint32(box))
		switch kind := string(box[4:8]); {
		case kind == "mvhd" && box[8] == 0:
			return duration(uint64(binary.BigEndian.Uint32(box[24:])), uint64(binary.BigEndian.Uint32(box[20:])))
		case kind == "mvhd":
			return duration(binary.BigEndian.Uint64(box[32:]), uint64(binary.BigEndian.Uint32(box[28:])))
		case kind == "moov": // Step inside it.
			size = 8
		case size == 1:
			size = binary.BigEndian.Uint64(box[8:])
		}
		offset += int(min(size, uint64(f.size())))
	}
	return 0
}

// mp3Duration uses the frame count that variable-rate files carry, or else the
// bit rate of the first frame.
func mp3Duration(f file) time.Duration {
	offset := 0
	if id3 := f.read(0, 10); bytes.HasPrefix(id3, []byte("ID3")) && len(id3) == 10 {
		offset = 10 + (int(id3[6])<<21 | int(id3[7])<<14 | int(id3[8])<<7 | int(id3[9]))
	}
	frame := f.read(offset, 64)
	if len(frame) < 64 || frame[0] != 0xff || frame[1]&0xe6 != 0xe2 { // Not layer III.
		return 0
	}
	version := frame[1] >> 3 & 3
	sampleRate := [4]uint64{11025, 12000, 8000}[frame[2]>>2&3] * [4]uint64{1, 0, 2, 4}[version]
	samples, kilobits := uint64(576), [16]uint64{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}
	if version == 3 {
		samples, kilobits = 1152, [16]uint64{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}
	}
	if _, xing, _ := bytes.Cut(frame, []byte("Xing")); len(xing) >= 8 && xing[3]&1 != 0 {
		return duration(uint64(binary.BigEndian.Uint32(xing[4:]))*samples, sampleRate)
	}
	return duration(uint64(f.size()-offset)*8, kilobits[frame[2]>>4]*1000)
}
