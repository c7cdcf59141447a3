//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A browser is one tab of headless Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	id       int
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	home := t.TempDir()
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--disable-gpu",
		"--disable-audio-output", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync")
	if os.Geteuid() == 0 { // It refuses to start as root with its sandbox.
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.Env = append(os.Environ(), "HOME="+home)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirCommands, theirReplies}, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: 'make test' installs what the report's tests need", err)
	}
	_, _ = theirCommands.Close(), theirReplies.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _, _ = cmd.Wait(), commands.Close(), replies.Close()
	})
	must(t, replies.SetReadDeadline(time.Now().Add(4*patience)))

	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call("Target.createTarget", params{"url": "about:blank"}).Result.TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": tab, "flatten": true}).Result.SessionID
	b.call("Page.enable", nil)
	return b
}

type params map[string]any

type reply struct {
	ID     int
	Method string
	Error  any
	Result struct {
		TargetID, SessionID string
		Result              struct{ Value json.RawMessage }
		ExceptionDetails    any
		Nodes               []struct {
			Name             struct{ Value string }
			Ignored          bool
			BackendDOMNodeID int
		}
		Model struct{ Content []float64 }
	}
}

func (b *browser) send(method string, p params) {
	b.t.Helper()
	b.id++
	message, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params,omitempty"`
	}{b.id, b.session, method, p})
	must(b.t, err)
	_, err = b.commands.Write(append(message, 0))
	must(b.t, err)
}

func (b *browser) await(wanted func(reply) bool) reply {
	b.t.Helper()
	for {
		message, err := b.replies.ReadBytes(0)
		must(b.t, err)
		var r reply
		must(b.t, json.Unmarshal(message[:len(message)-1], &r))
		if r.Error != nil || r.Result.ExceptionDetails != nil {
			b.t.Fatalf("%s", message)
		}
		if wanted(r) {
			return r
		}
	}
}

func (b *browser) call(method string, p params) reply {
	b.t.Helper()
	b.send(method, p)
	return b.await(func(r reply) bool { return r.ID == b.id })
}

func (b *browser) open(path string) {
	b.t.Helper()
	path, err := filepath.Abs(path)
	must(b.t, err)
	b.send("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	b.await(func(r reply) bool { return r.Method == "Page.loadEventFired" })
}

// run calls the body of an async function in the page, as if after a click, and decodes its result.
func (b *browser) run(body string, result any) {
	b.t.Helper()
	r := b.call("Runtime.evaluate", params{
		"expression": "(async () => {" + body + "})()", "awaitPromise": true, "returnByValue": true, "userGesture": true,
	})
	must(b.t, json.Unmarshal(r.Result.Result.Value, result))
}

// click presses the mouse on an element, at shares of its width and height, as a user would.
func (b *browser) click(selector string, across, down float64) {
	b.t.Helper()
	var at struct{ X, Y float64 }
	b.run(fmt.Sprintf(`const e = document.querySelector(%q); e.scrollIntoView({block: "center"});
		await new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)));
		const box = e.getBoundingClientRect(); return {x: box.left + %v * box.width, y: box.top + %v * box.height};`, selector, across, down), &at)
	b.drag(at.X, at.Y, 0)
}

// drag presses the mouse at a point of the window, and lets go some pixels to the right.
func (b *browser) drag(x, y, pixels float64) {
	b.t.Helper()
	for i, kind := range []string{"mouseMoved", "mousePressed", "mouseMoved", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": x + pixels*float64(i/2), "y": y, "button": "left", "clickCount": 1})
	}
}

// clickNamed presses one of the browser's own controls, by part of what a screen reader calls it, once that shows and has come to rest.
func (b *browser) clickNamed(name string) {
	b.t.Helper()
	var before []float64
	for deadline := time.Now().Add(patience / 3); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		for _, node := range b.call("Accessibility.getFullAXTree", nil).Result.Nodes {
			if node.Ignored || !strings.Contains(node.Name.Value, name) {
				continue
			}
			box := b.call("DOM.getBoxModel", params{"backendNodeId": node.BackendDOMNodeID}).Result.Model.Content
			if slices.Equal(box, before) {
				b.drag((box[0]+box[4])/2, (box[1]+box[5])/2, 0)
				return
			}
			before = box
			break
		}
	}
	b.t.Fatalf("the browser shows no %q", name)
}

// wants checks that an expression in the page comes true.
func (b *browser) wants(after, condition string) {
	b.t.Helper()
	var state string
	b.run(`for (let i = 0; i < 500; i++) { if (`+condition+`) return ""; await new Promise(go => setTimeout(go, 10)); }
		return JSON.stringify([chosen.textContent, audio.currentTime, audio.paused, audio.volume, audio.playbackRate]);`, &state)
	if state != "" {
		b.t.Errorf("after %s, %s is false; the track, time, pause, volume and speed are %s", after, condition, state)
	}
}

func (b *browser) resize(width, height int) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// press strikes a key, which goes to whatever has the focus.
func (b *browser) press(key string) {
	b.t.Helper()
	b.run(`await new Promise(go => setTimeout(go)); return null;`, new(any)) // No hand is quicker than the page.
	code, text := map[string]int{"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Tab": 9, "Escape": 27, "Enter": 13}[key], map[string]string{"Enter": "\r"}[key]
	if code == 0 {
		code, text = int(key[0]), key
	}
	b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code})
	b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
}
