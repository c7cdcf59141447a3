package transcribe

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/demix-audio/demix/cmd/demix/internal/ui/transcript"
)

const testKey = "sk-not/a+real-key"

// serve returns a recogniser whose server calls answer with the number of each request, from 1, and a count of those.
func serve(t *testing.T, timeout time.Duration, answer func(n int32, w http.ResponseWriter, r *http.Request)) (Recogniser, *atomic.Int32) {
	t.Helper()
	requests := new(atomic.Int32)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseMultipartForm(1 << 20)
		answer(requests.Add(1), w, r)
	}))
	t.Cleanup(s.Close)
	r, err := New(s.URL+"/v1", Options{Timeout: timeout, Key: testKey + "\r\n"})
	if err != nil {
		t.Fatal(err)
	}
	return r, requests
}

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func TestWhatEachAnswerCosts(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		requests   int32
	}{
		{200, `{"text": " Hello\nthere. [BLANK_AUDIO]", "segments": "odd"}`, "Hello there.", 1},
		{200, "Just text.\n", "Just text.", 1},
		{200, `{"text": "It is ` + testKey + `"}`, "It is [key]", 1},
		{200, `{"error": "failed to read audio"}`, "no transcription: failed to read audio", 1},
		{200, "<html>Sign in</html>", "no transcription", 1},
		{200, `{"text": "` + strings.Repeat("la ", 9999) + `"}`, "far too long", 1},
		{400, `{"error": {"message": "bad sk-not\/a+real-key"}}`, "400 Bad Request: bad [key]", 2},
		{401, "wrong key sk-not***key", "401 Unauthorized.", 1},
		{413, `{"detail": "too big"}`, "too big", 1},
		{503, "loading", "503 Service Unavailable: loading", mostTries},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			r, requests := serve(t, time.Minute, func(_ int32, w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				say(w, c.body)
			})
			heard, err := r.hear(t.Context(), []byte("RIFF"))
			if err == nil && heard.text != c.want || err != nil && !strings.Contains(err.Error()+".", c.want) || requests.Load() != c.requests {
				t.Errorf("got %q and %v after %d requests", heard.text, err, requests.Load())
			}
		})
	}
}

func TestAServerThatNeverEndsItsAnswerIsLeft(t *testing.T) {
	t.Parallel()
	flooding, _ := serve(t, time.Minute, func(_ int32, w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			say(w, strings.Repeat("la ", 9999))
		}
	})
	silent, _ := serve(t, 100*time.Millisecond, func(_ int32, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for r, want := range map[Recogniser]string{flooding: "far too long", silent: "--clip-timeout"} {
		if _, err := r.hear(t.Context(), []byte("RIFF")); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRetryAfterHoldsForEveryClip(t *testing.T) {
	t.Parallel()
	var due atomic.Int64
	r, requests := serve(t, time.Minute, func(n int32, w http.ResponseWriter, _ *http.Request) {
		if time.Now().UnixNano() < due.Load() {
			t.Errorf("request %d came too soon", n)
		}
		switch n {
		case 1:
			due.Store(time.Now().Add(time.Second).UnixNano())
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			say(w, `{"text": "at last"}`)
		default:
			w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	if heard, err := r.hear(t.Context(), []byte("RIFF")); heard.text != "at last" {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := r.hear(t.Context(), []byte("RIFF")); !strings.Contains(fmt.Sprint(err), "left alone") || requests.Load() != 3 {
			t.Errorf("got %v after %d requests", err, requests.Load())
		}
	}
}

func TestAServerThatRefusesTimesIsAskedOnlyOnce(t *testing.T) {
	r, requests := serve(t, time.Minute, func(_ int32, w http.ResponseWriter, r *http.Request) {
		if r.FormValue("response_format") != "json" || r.FormValue("timestamp_granularities[]") != "" {
			w.WriteHeader(http.StatusBadRequest)
		}
		say(w, `{"text": "plain"}`)
	})
	for range 2 {
		if heard, err := r.hear(t.Context(), []byte("RIFF")); heard.text != "plain" || heard.words != nil {
			t.Errorf("got %+v and %v", heard, err)
		}
	}
	if requests.Load() != 3 {
		t.Errorf("it took %d requests", requests.Load())
	}
}

func TestARedirectIsFollowedOnlyOnTheSameServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another server got a request") }))
	defer other.Close()
	for _, status := range []int{302, 307, 308} {
		for _, to := range []string{"/moved", other.URL + "/there?token=private"} {
			r, _ := serve(t, time.Minute, func(_ int32, w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/v1" {
					http.Redirect(w, r, to, status)
				} else if r.Header.Get("Authorization") == "Bearer "+testKey && len(r.MultipartForm.File) == 1 {
					say(w, `{"text": "here"}`)
				}
			})
			heard, err := r.hear(t.Context(), []byte("RIFF"))
			followed := to == "/moved" && status != 302
			if said := fmt.Sprint(err, r.Find(t.Context())); (heard.text == "here") != followed || strings.Contains(said, "if you trust it") == followed || strings.Contains(said, "private") {
				t.Errorf("%d to %s gave %q and %s", status, to, heard.text, said)
			}
		}
	}
}

func TestWordsGetTheirTimes(t *testing.T) {
	for body, want := range map[string][]transcript.Word{
		// OpenAI's words have no punctuation.
		`{"text": "Well, uh, no.", "words": [{"word": "Well", "start": 0, "end": 1}, {"word": "no", "start": 2, "end": 3}]}`: {
			{Text: "Well,", End: 1}, {Text: " uh,", Start: 1, End: 1}, {Text: " no.", Start: 2, End: 3},
		},
		// whisper.cpp's are tokens, and a segment can end within a word.
		`{"text": " An Eng\nlishman.\n", "segments": [
			{"text": " An Eng", "words": [{"word": " An", "start": 0, "end": 1}, {"word": " Eng", "start": 1, "end": 2}]},
			{"text": "lishman.", "words": [{"word": "lishman", "start": 2, "end": 3}, {"word": ".", "start": 3, "end": 4}]}]}`: {
			{Text: "An", End: 1}, {Text: " Englishman.", Start: 1, End: 4},
		},
		`{"text": "你好。", "words": [{"word": "你", "start": 0, "end": 1}, {"word": "好", "start": 1, "end": 2}]}`: {
			{Text: "你", End: 1}, {Text: "好。", Start: 1, End: 2},
		},
		`{"text": "none", "segments": [{"text": "none", "words": [{"word": "none"}]}]}`: nil,
	} {
		if heard, err := readReply([]byte(body), "", strings.Clone); err != nil || !slices.Equal(heard.words, want) {
			t.Errorf("%s gave %+v and %v", body, heard, err)
		}
	}
}
