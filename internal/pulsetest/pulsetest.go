//go:build linux

// Package pulsetest gives a test its own sound server, with a virtual microphone array and speaker
// that PortAudio can open. It needs the Debian packages pulseaudio, pulseaudio-utils and
// libasound2-plugins.
package pulsetest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/demix-audio/demix/audio"
	"github.com/demix-audio/demix/audio/pcm"
)

// The devices that PortAudio lists, besides "default", which is Microphones and Speaker.
const (
	Microphones = "test-microphones" // An input that hears Play and Loop.
	Speaker     = "test-speaker"     // An output that Record hears.
	Loop        = "test-loop"        // An output that is wired to the microphones.
)

// channelMaps are what ALSA's pulse plugin calls its channels. The server would mix any other map.
var channelMaps = map[int]string{
	2: "front-left,front-right",
	4: "front-left,front-right,rear-left,rear-right",
	6: "front-left,front-right,rear-left,rear-right,front-center,lfe",
}

// A Server is a PulseAudio process that only this test can reach.
type Server struct {
	t       testing.TB
	dir     string
	mics    audio.Format
	speaker audio.Format
	process *exec.Cmd
}

// Start runs a server with 2, 4 or 6 microphones and a stereo speaker until the test ends. It
// points the environment at that server alone, so the test cannot be parallel.
func Start(t testing.TB, mics, rate int) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "pulse") //nolint:usetesting // A test's own folder can be too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{
		t: t, dir: dir,
		mics:    audio.Format{Rate: rate, Channels: mics, Encoding: audio.Float32},
		speaker: audio.Format{Rate: rate, Channels: 2, Encoding: audio.Float32},
	}
	t.Cleanup(func() {
		s.Kill()
		_ = os.RemoveAll(dir)
	})
	t.Setenv("PULSE_SERVER", "unix:"+filepath.Join(dir, "socket"))
	t.Setenv("PULSE_COOKIE", filepath.Join(dir, "cookie"))
	t.Setenv("PULSE_CLIENTCONFIG", s.file("client.conf", "autospawn = no\n"))
	t.Setenv("ALSA_CONFIG_PATH", s.file("alsa.conf", "pcm.default.type pulse\n"+
		alsaDevice(Microphones, "capture", "room.monitor")+
		alsaDevice(Speaker, "playback", "speaker")+
		alsaDevice(Loop, "playback", "room")))
	t.Setenv("JACK_DEFAULT_SERVER", filepath.Base(dir)) // No such server exists.
	t.Setenv("JACK_NO_START_SERVER", "1")
	s.Restart()
	return s
}

func alsaDevice(name, direction, target string) string {
	return fmt.Sprintf("pcm.%s {\n\ttype asym\n\t%s.pcm {\n\t\ttype pulse\n\t\tdevice %q\n\t}\n}\n", name, direction, target)
}

// nullSink makes a device that only passes audio to its monitor. Without norewinds, a new stream
// would replace audio that the monitor has already delivered.
func nullSink(name string, f audio.Format) string {
	return fmt.Sprintf("load-module module-null-sink sink_name=%s norewinds=1 format=float32le rate=%d channels=%d channel_map=%s\n",
		name, f.Rate, f.Channels, channelMaps[f.Channels])
}

// Restart starts the server again after Kill, and waits until it answers.
func (s *Server) Restart() {
	s.t.Helper()
	socket := filepath.Join(s.dir, "socket")
	_ = os.Remove(socket)
	script := s.file("server.pa", nullSink("room", s.mics)+nullSink("speaker", s.speaker)+
		"set-default-source room.monitor\nset-default-sink speaker\n"+
		"load-module module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 socket="+socket+"\n")
	var log strings.Builder
	s.process = command("pulseaudio", "-n", "--file="+script, "--daemonize=no", "--use-pid-file=no",
		"--exit-idle-time=-1", "--disable-shm=yes", "--realtime=no", "--high-priority=no")
	s.process.Stderr = &log
	noBus := "unix:path=" + filepath.Join(s.dir, "no-bus")
	s.process.Env = []string{
		"HOME=" + s.dir, "PULSE_RUNTIME_PATH=" + s.dir, "PULSE_STATE_PATH=" + s.dir,
		"DBUS_SESSION_BUS_ADDRESS=" + noBus, "DBUS_SYSTEM_BUS_ADDRESS=" + noBus,
	}
	if err := s.process.Start(); err != nil {
		s.process = nil
		s.t.Fatalf("%v: 'make test' installs what the device tests need", err)
	}
	for deadline := time.Now().Add(30 * time.Second); command("pactl", "info").Run() != nil; {
		if time.Now().After(deadline) {
			s.Kill()
			s.t.Fatalf("PulseAudio does not answer: %s", log.String())
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Kill ends the server without warning, as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		end(s.process)
		s.process = nil
	}
}

// Freeze suspends the server until Kill, so that every call to it hangs.
func (s *Server) Freeze() {
	s.t.Helper()
	if err := s.process.Process.Signal(syscall.SIGSTOP); err != nil {
		s.t.Fatal(err)
	}
}

// Play starts to play a block into the microphones. The function that it returns waits for the end.
func (s *Server) Play(mics audio.Block) (wait func()) {
	s.t.Helper()
	samples := make([]byte, mics.Frames()*pcm.FrameSize(s.mics))
	pcm.Encode(samples, mics, audio.Float32)
	player := client("--playback", "room", s.mics)
	player.Stdin = bytes.NewReader(samples)
	s.launch(player)
	return func() {
		s.t.Helper()
		if err := player.Wait(); err != nil {
			s.t.Fatalf("pacat: %v", err)
		}
	}
}

// Record starts to record the speaker. The function that it returns stops, and gives both channels.
func (s *Server) Record() (stop func() audio.Block) {
	s.t.Helper()
	var samples bytes.Buffer
	recorder := client("--record", "speaker.monitor", s.speaker)
	recorder.Stdout = &samples
	s.launch(recorder)
	return func() audio.Block {
		_ = recorder.Process.Signal(os.Interrupt)
		_ = recorder.Wait()
		heard := audio.NewBlock(s.speaker.Channels, samples.Len()/pcm.FrameSize(s.speaker))
		pcm.Decode(heard, samples.Bytes(), audio.Float32)
		return heard
	}
}

func client(mode, device string, f audio.Format) *exec.Cmd {
	return command("pacat", mode, "--device="+device, "--raw", "--no-remap", "--latency-msec=400",
		"--format=float32le", "--rate="+strconv.Itoa(f.Rate), "--channels="+strconv.Itoa(f.Channels))
}

func (s *Server) launch(cmd *exec.Cmd) {
	s.t.Helper()
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { end(cmd) })
}

// command returns a program that dies with the test's process, even if that crashes.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func end(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // Both fail if it has already ended.
	_ = cmd.Wait()
}

func (s *Server) file(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}
