package gemini

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/internal/count/media"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// resolution returns a word such as "low", or "" if none is set.
func resolution(level rawjson.Value) string {
	word := strings.TrimPrefix(strings.ToLower(level.Str()), "media_resolution_")
	return strings.TrimSuffix(word, "unspecified")
}

// clipLength returns how much of a video the model is shown, or zero if that is
// unknown. Rates are for one frame a second, so more frames count as more time.
func clipLength(whole time.Duration, metadata rawjson.Value) time.Duration {
	const mostFrames = 24
	start, end := offset(field(metadata, "startOffset")), offset(field(metadata, "endOffset"))
	if end == 0 || whole > 0 && whole < end {
		end = whole
	}
	length := whole
	if end > start {
		length = end - start
	}
	if fps, _ := strconv.ParseFloat(metadata.Get("fps").Raw(), 64); fps > 1 {
		return time.Duration(min(fps, mostFrames) * float64(min(cmp.Or(length, media.AssumedDuration), longestOffset)))
	}
	return length
}

// longestOffset keeps sums of lengths from overflowing.
const longestOffset = 1000 * time.Hour

// offset reads "1.5s", or an object of seconds and nanos.
func offset(v rawjson.Value) time.Duration {
	text := v.Str()
	if seconds := v.Get("seconds"); seconds.Present() {
		text = cmp.Or(seconds.Str(), seconds.Raw()) + "s"
	}
	d, _ := time.ParseDuration(text) // What cannot be read is no offset.
	return min(max(0, d+time.Duration(v.Get("nanos").Int())), longestOffset)
}

func readMedia(rd *provider.Reader, part rawjson.Value) bool {
	file := field(part, "inlineData")
	if !file.Present() {
		file = field(part, "fileData")
	}
	if file.Present() {
		rd.Attach(part, provider.Attachment{
			MIMEType: field(file, "mimeType").Str(),
			Detail:   resolution(field(part, "mediaResolution", "level")),
			Data:     file.Get("data").Str(),
			Ref:      field(file, "fileUri").Str(),
		})
		if media := rd.Parts[len(rd.Parts)-1].Media; media != nil {
			media.Duration = clipLength(media.Duration, field(part, "videoMetadata"))
		}
	}
	return file.Present()
}
