package transcribe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"
)

const (
	defaultModel = "whisper-1" // OpenAI's own server needs one.

	findTimeout   = 5 * time.Second
	mostTries     = 4 // Without those that the server gave a time for.
	mostRedirects = 3

	// mostReplyBytes is about fifty times what whisper.cpp says of 20 s.
	mostReplyBytes = 1 << 20

	// A shorter key is a placeholder, such as "none", which people may also say.
	shortestSecret = 8
)

// A server speaks OpenAI's transcription API.
type server struct {
	Options
	address *url.URL
	client  *http.Client

	plain     atomic.Bool               // It refuses to give times.
	notBefore atomic.Pointer[time.Time] // As its last Retry-After has asked, of all clips.
}

// An unavailableError may pass by itself.
type unavailableError struct{ error }

// A refusalError is an answer that is not a success.
type refusalError struct {
	status int
	said   string
	later  bool // It says when to try again.
}

func (e refusalError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", e.status, http.StatusText(e.status), e.said), ": ")
}

func refusedWith(err error, statuses ...int) bool {
	refusal, refused := errors.AsType[refusalError](err)
	return refused && slices.Contains(statuses, refusal.status)
}

func newServer(target string, options Options) (*server, error) {
	address, err := url.Parse(target)
	if err != nil || address.Hostname() == "" { // Its error would repeat any password.
		return nil, errors.New("the URL is not one such as http://localhost:8080/v1/audio/transcriptions")
	}
	options.Key = strings.TrimSpace(options.Key)
	if strings.ContainsFunc(options.Key, unicode.IsControl) {
		return nil, fmt.Errorf("%s holds a line break or another control character", KeyVariable)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = mostAtOnce
	if address.Scheme == "http" { // A proxy would hear the audio and see the key. It cannot see into HTTPS.
		transport.Proxy = nil
	}
	return &server{Options: options, address: address, client: &http.Client{Transport: transport, CheckRedirect: stayOnHost}}, nil
}

// stayOnHost follows only a redirect that repeats the request, with the same scheme, host and port.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0]; next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// Find sends a request without audio. Any complaint about that shows that the address and the key are right,
// and so does a server that is too busy to answer.
func (s *server) Find(ctx context.Context) error {
	var connected atomic.Bool
	brief, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	_, err := s.post(httptrace.WithClientTrace(brief, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), nil, false)
	refusal, _ := errors.AsType[refusalError](err)
	var advice string
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !connected.Load():
		advice = "start the server, or correct its URL"
	case refusedWith(err, http.StatusUnauthorized, http.StatusForbidden):
		advice = "put a key that it takes in " + KeyVariable
	case refusedWith(err, http.StatusNotFound, http.StatusMethodNotAllowed):
		advice = "check --transcribe-model and the path, which is usually /v1/audio/transcriptions, and /inference for whisper.cpp"
	case refusal.status/100 == 3:
		advice = "give that URL, if you trust it"
	default:
		return nil
	}
	return fmt.Errorf("cannot use the recogniser at %s: %w: %s", s.conceal(Discreet(s.address.String())), err, advice)
}

// atOnce is low where nobody waits, since a server that takes clips in turn uses up the timeout of those in its queue.
func (*server) atOnce(urgent bool) int {
	if urgent {
		return mostAtOnce
	}
	return 2
}

// hear tries again, within the timeout, where that may help.
func (s *server) hear(ctx context.Context, wav []byte) (hearing, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	tries := 0
	heard, err := backoff.Retry(ctx, func() (hearing, error) {
		if err := s.awaitTurn(ctx); err != nil {
			return hearing{}, backoff.Permanent(unavailableError{err})
		}
		heard, err := s.ask(ctx, wav)
		passing, unavailable := errors.AsType[unavailableError](err)
		if refusal, _ := errors.AsType[refusalError](passing.error); !refusal.later {
			tries++
		}
		if !unavailable || tries == mostTries {
			err = backoff.Permanent(err)
		}
		return heard, err
	}, backoff.WithMaxElapsedTime(0))
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = tooSlow(s.Timeout)
	}
	return heard, err
}

// awaitTurn waits for as long as the server has asked, or fails at once if ctx would not last.
func (s *server) awaitTurn(ctx context.Context) error {
	for due := s.notBefore.Load(); due != nil && time.Now().Before(*due); due = s.notBefore.Load() {
		if deadline, _ := ctx.Deadline(); due.After(deadline) {
			return fmt.Errorf("the server asks to be left alone for %v, which is more than --clip-timeout allows", time.Until(*due).Round(time.Second))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(*due)):
		}
	}
	return nil
}

// ask does without times if the server gives text only without them, as with OpenAI's newer models.
func (s *server) ask(ctx context.Context, wav []byte) (hearing, error) {
	timed := !s.plain.Load()
	heard, err := s.post(ctx, wav, timed)
	if timed && refusedWith(err, http.StatusBadRequest, http.StatusUnprocessableEntity) {
		if heard, err = s.post(ctx, wav, false); err == nil {
			s.plain.Store(true)
		}
	}
	return heard, err
}

func (s *server) post(ctx context.Context, wav []byte, timed bool) (hearing, error) {
	form, kind := s.form(wav, timed)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address.String(), form)
	if err != nil {
		return hearing{}, s.unreachable(err)
	}
	request.Header.Set("Content-Type", kind)
	if s.Key != "" {
		request.Header.Set("Authorization", "Bearer "+s.Key)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return hearing{}, s.unreachable(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, mostReplyBytes+1))
	switch {
	case response.StatusCode/100 != 2:
		return hearing{}, s.refusal(response, body)
	case err != nil:
		return hearing{}, s.unreachable(err)
	case len(body) > mostReplyBytes:
		return hearing{}, errFlood
	}
	return readReply(body, response.Header.Get("Content-Type"), s.conceal)
}

// form ignores errors, since it writes to memory.
func (s *server) form(wav []byte, timed bool) (body *bytes.Buffer, contentType string) {
	body = bytes.NewBuffer(make([]byte, 0, len(wav)+1024))
	form := multipart.NewWriter(body)
	fields := [][2]string{{"model", cmp.Or(s.Model, defaultModel)}, {"language", s.Language}, {"response_format", "json"}}
	if timed {
		fields = append(fields[:2], [2]string{"response_format", "verbose_json"}, [2]string{"timestamp_granularities[]", "word"})
	}
	for _, field := range fields {
		if field[1] != "" {
			_ = form.WriteField(field[0], field[1])
		}
	}
	if wav != nil {
		file, _ := form.CreatePart(textproto.MIMEHeader{
			"Content-Disposition": {multipart.FileContentDisposition("file", "clip.wav")}, "Content-Type": {"audio/wav"},
		})
		_, _ = file.Write(wav)
	}
	_ = form.Close()
	return body, form.FormDataContentType()
}

// unreachable leaves out the URL, with its query.
func (s *server) unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return unavailableError{errors.New(excerpt(s.conceal(err.Error())))}
}

func (s *server) refusal(response *http.Response, body []byte) error {
	e := refusalError{status: response.StatusCode, said: excerpt(s.conceal(complaintIn(body)))}
	switch {
	case e.status/100 == 3:
		e.said = "it redirects to " + excerpt(Discreet(s.conceal(locationOf(response)))) + ", where demix sends nothing"
	case e.status == http.StatusUnauthorized || e.status == http.StatusForbidden:
		e.said = "" // It may repeat part of the key.
	case e.status == http.StatusRequestTimeout || e.status == http.StatusTooManyRequests || e.status >= 500 && e.status != http.StatusNotImplemented:
		if due := retryTime(response.Header.Get("Retry-After")); due.After(time.Now()) {
			e.later = true
			s.notBefore.Store(&due)
		}
		return unavailableError{e}
	}
	return e
}

func locationOf(response *http.Response) string {
	if location, err := response.Location(); err == nil {
		return location.String()
	}
	return "nowhere"
}

// retryTime reads Retry-After, which is seconds or a date. Anything else gives a time that has passed.
func retryTime(header string) time.Time {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	date, _ := http.ParseTime(header)
	return date
}

// conceal takes the key out of what a server has said.
func (s *server) conceal(text string) string {
	if len(s.Key) < shortestSecret {
		return text
	}
	return strings.NewReplacer(s.Key, "[key]", url.QueryEscape(s.Key), "[key]").Replace(text)
}
