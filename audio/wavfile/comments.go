package wavfile

import (
	"strconv"
	"strings"
)

// commentNames gives the Vorbis comment for each INFO tag that has one.
var commentNames = map[string]string{
	"INAM": "TITLE", "IART": "ARTIST", "IPRD": "ALBUM", "ICRD": "DATE", "IGNR": "GENRE", "ICMT": "COMMENT", "ICOP": "COPYRIGHT",
	"ITRK": "TRACKNUMBER", "IPRT": "TRACKNUMBER",
}

// VorbisComments returns the tags and the timecode as FLAC holds them, each as a name and a text.
func (m Metadata) VorbisComments() (comments [][2]string) {
	for id, text := range entries([]byte(m.Tags.list)) {
		if name, known := commentNames[id]; known {
			comments = append(comments, [2]string{name, strings.ToValidUTF8(strings.TrimRight(string(text), "\x00"), "\uFFFD")})
		}
	}
	if m.Broadcast != nil { // Under ffmpeg's name for it.
		comments = append(comments, [2]string{"TIME_REFERENCE", strconv.FormatInt(m.Broadcast.Timecode, 10)})
	}
	return comments
}
