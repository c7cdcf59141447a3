package ffmpeg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/demix-audio/demix/internal/system/process"
)

// ErrMissing says that ffmpeg is not installed.
var ErrMissing = errors.New("ffmpeg is not installed")

// containers are the demuxers that may read a file. ffmpeg chooses one by content, and others, such as
// hls, concat and dash, open whatever files the content names. It has no option to forbid only those.
const containers = "aa,aac,aax,ac3,ac4,act,adx,aea,aiff,alaw,amr,amrnb,amrwb,apac,ape,aptx,aptx_hd,asf,au,avi,avr,bink,bonk,caf," +
	"codec2,daud,dfpwm,dhav,dsf,dss,dts,dtshd,dv,eac3,epaf,flac,flv,g722,g723_1,g728,g729,gsm,gxf,hcom,iamf,iff,ilbc,ircam,ivr," +
	"laf,lc3,live_flv,loas,lxf,matroska,mlp,mmf,mov,mp3,mpc,mpc8,mpeg,mpegts,mulaw,mxf,nistsphere,nsp,nsv,nut,nuv,ogg,oma,osq," +
	"pvf,qcp,qoa,r3d,rka,rm,s337m,sbc,sds,shn,sln,sox,spdif,swf,tak,truehd,tta,voc,vqf,w64,wav,wavarc,wtv,wv,wve,xwma"

// command returns ffmpeg or ffprobe with a file as its input, between some options.
// With the prefix, no name can pass for an option or an address.
func command(ctx context.Context, program string, before []string, path string, after ...string) *process.Cmd {
	input := []string{"-protocol_whitelist", "file", "-format_whitelist", containers, "-i", "file:" + path}
	return process.Command(ctx, program, slices.Concat(before, input, after)...)
}

var (
	// errorLine fits a line that was logged with the flag "level", after the names of its sources.
	errorLine = regexp.MustCompile(`(?m)\[(?:error|fatal|panic)\] +(.*\S)`)
	refusal   = regexp.MustCompile(`\[(\S+) @ \w+\] \[error\] Format not on whitelist|Not detecting m3u8/(hls)`)
)

// firstError returns the first error in a log, or "". Later ones mostly follow from it, and say less.
func firstError(log *process.Printout, path string) string {
	line := errorLine.FindStringSubmatch(strings.ReplaceAll(log.String(), "file:"+path+": ", ""))
	if line == nil {
		return ""
	}
	return strings.TrimRight(line[1], ".")
}

// explain words the failure of ffmpeg or ffprobe.
func explain(err error, log *process.Printout, path string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return ErrMissing
	}
	if format := refusal.FindStringSubmatch(log.String()); format != nil {
		return fmt.Errorf("is a playlist, or something else that is no recording (ffmpeg calls it %s): name the audio files themselves", cmp.Or(format[1], format[2]))
	}
	return fmt.Errorf("ffmpeg cannot read it: %s", cmp.Or(firstError(log, path), log.LastLine(), err.Error()))
}
