package recording

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// signatureBytes is how much of a stream tells its format.
const signatureBytes = 12

// otherFormats lists the signatures of formats that ffmpeg can convert.
var otherFormats = []struct {
	at              int
	signature, name string
}{
	{0, "OggS", "Ogg"},
	{4, "ftyp", "MP4"},
	{0, "\x1a\x45\xdf\xa3", "Matroska or WebM"},
	{8, "AIF", "AIFF"},
	{0, "caff", "CAF"},
	{0, "riff", "Wave64"},
	{0, ".snd", "Sun AU"},
	{0, "wvpk", "WavPack"},
	{0, "\x30\x26\xb2\x75", "Windows Media"},
	{0, "\xff\xfb", "MP3"},
	{0, "\xff\xf3", "MP3"},
	{0, "\xff\xe3", "MP3"},
	{0, "\xff\xf1", "AAC"},
}

// explainOtherFormat says what to do with a stream that is neither WAV nor FLAC.
func explainOtherFormat(start []byte, path string) error {
	for _, f := range otherFormats {
		if len(start) > f.at && strings.HasPrefix(string(start[f.at:]), f.signature) {
			return fmt.Errorf("is %s, not WAV or FLAC; %s", f.name, conversionAdvice(path))
		}
	}
	if path == "" {
		return fmt.Errorf("is not WAV or FLAC; describe raw samples with --raw, or %s", conversionAdvice(path))
	}
	return fmt.Errorf("is not WAV or FLAC; if it holds audio, %s", conversionAdvice(path))
}

// conversionAdvice gives an ffmpeg command that turns path, or standard input if path is "", into WAV.
// It asks for float, because lossy codecs decode to peaks above full scale.
func conversionAdvice(path string) string {
	if path == "" {
		return "pipe it through: ffmpeg -i - -c:a pcm_f32le -f wav -"
	}
	if !filepath.IsAbs(path) && (path[0] == '-' || strings.Contains(path, ":")) {
		path = "./" + path // ffmpeg would see an option or a protocol.
	}
	extension := filepath.Ext(path)
	converted := strings.TrimSuffix(path, extension)
	if strings.EqualFold(extension, ".wav") {
		converted += "-converted"
	}
	return fmt.Sprintf("convert it with: ffmpeg -i %s -c:a pcm_f32le -rf64 auto %s",
		shellQuote(path), shellQuote(converted+".wav"))
}

var shellSafe = regexp.MustCompile(`^[\w./-]+$`)

// shellQuote makes s one word, on one line, for a POSIX shell.
func shellQuote(s string) string {
	switch {
	case shellSafe.MatchString(s):
		return s
	case printable(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}

// printable quotes a name that would otherwise break the line or steer the terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
