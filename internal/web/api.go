// Package web is the daemon's page, the HTTP API behind it, and a client for that API.
package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"gproxy/internal/optional"
	"gproxy/internal/outlook"
	"gproxy/internal/status"
)

const recentReceipts = 10

// Info is what does not change while a daemon runs.
type Info struct {
	Name           string   `json:"name"`
	Materials      []string `json:"materials"`
	MinSpeedMMS    float64  `json:"min_speed"`
	MaxSpeedMMS    float64  `json:"max_speed"`
	MaxUploadBytes int64    `json:"max_upload_bytes"`
	// The model's words, each with a line that explains it.
	Gates       []outlook.Term `json:"gates"`
	Observables []outlook.Term `json:"observables"`
}

// failure is the body of every reply that is not a success.
type failure struct {
	Error string `json:"error"`
}

// API serves a machine under /api/. It checks nothing about who is asking: use it
// bare only on a socket that the file system protects.
type API struct {
	http.ServeMux
	name    string
	machine status.Machine
	journal *journal
	// streams has room for as many live streams as may be open.
	streams chan struct{}

	events      <-chan status.Event
	unsubscribe context.CancelFunc
}

// NewAPI returns the API of a machine, which misses no event from now on. It keeps how
// the last job ended in stateDir, unless that is empty. Call Record.
func NewAPI(name string, machine status.Machine, stateDir string) *API {
	a := &API{name: name, machine: machine, journal: openJournal(stateDir), streams: make(chan struct{}, maxStreams)}
	subscription, unsubscribe := context.WithCancel(context.Background())
	a.events, a.unsubscribe = machine.Subscribe(subscription), unsubscribe

	a.HandleFunc("GET /api/info", a.info)
	a.HandleFunc("GET /api/state", func(w http.ResponseWriter, _ *http.Request) { reply(w, machine.State()) })
	a.HandleFunc("GET /api/risk", func(w http.ResponseWriter, _ *http.Request) { reply(w, machine.Risk()) })
	a.HandleFunc("GET /api/events", func(w http.ResponseWriter, _ *http.Request) { reply(w, a.journal.list()) })
	a.HandleFunc("GET /api/live", a.live)
	a.HandleFunc("GET /api/receipts", a.receipts)
	a.HandleFunc("POST /api/commands/{name}", a.command)
	a.HandleFunc("POST /api/uploads", a.upload)
	a.HandleFunc("GET /api/uploads/{id}", a.review)
	a.HandleFunc("PATCH /api/uploads/{id}", a.review)
	a.HandleFunc("GET /api/uploads/{id}/shape", a.shape)
	a.HandleFunc("GET /api/uploads/{id}/preview", a.preview)
	a.HandleFunc("POST /api/uploads/{id}/start", a.start)
	a.HandleFunc("DELETE /api/uploads/{id}", func(w http.ResponseWriter, r *http.Request) { acknowledge(w, machine.Remove(r.PathValue("id"))) })
	if folder, ok := machine.(status.Folder); ok {
		serveFolder(&a.ServeMux, folder)
	}
	return a
}

// Record keeps the journal until ctx ends, and then takes the events of the shutdown.
func (a *API) Record(ctx context.Context) error {
	defer a.unsubscribe()
	for ctx.Err() == nil || len(a.events) > 0 {
		select {
		case event := <-a.events:
			a.journal.record(event, a.jobName)
		case <-ctx.Done():
		}
	}
	return nil
}

func (a *API) jobName() string {
	return optional.Or(a.machine.State().Job, "the host's job")
}

func (a *API) info(w http.ResponseWriter, _ *http.Request) {
	reply(w, Info{
		Name: a.name, Materials: a.machine.Materials(),
		MinSpeedMMS: status.MinSpeedMMS, MaxSpeedMMS: status.MaxSpeedMMS, MaxUploadBytes: status.MaxUploadBytes,
		Gates: outlook.Gates, Observables: outlook.Observables,
	})
}

func (a *API) receipts(w http.ResponseWriter, _ *http.Request) {
	receipts, err := a.machine.Receipts(recentReceipts)
	if err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	reply(w, append([]status.Receipt{}, receipts...))
}

func (a *API) command(w http.ResponseWriter, r *http.Request) {
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, status.MaxPayloadBytes))
	if err == nil {
		err = a.machine.Command(r.PathValue("name"), string(payload))
	}
	if err == nil {
		a.journal.note(r.PathValue("name"))
	}
	acknowledge(w, err)
}

func (a *API) upload(w http.ResponseWriter, r *http.Request) {
	receiveFile(w, r, status.MaxUploadBytes, func(name string, content io.Reader) error {
		upload, err := a.machine.Upload(r.Context(), name, content)
		if err == nil {
			reply(w, upload)
		}
		return err
	})
}

// receiveFile gives keep the file that is a request's body. Keep answers if it succeeds, and any failure is refused.
func receiveFile(w http.ResponseWriter, r *http.Request, mostBytes int64, keep func(name string, content io.Reader) error) {
	name := r.URL.Query().Get("name")
	name = name[strings.LastIndexAny(name, `/\`)+1:]

	switch {
	case name == "":
		refuse(w, http.StatusBadRequest, errors.New("the upload has no name, want ?name=FILE"))
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/"):
		// Its boundaries and headers would be stored as G-code.
		refuse(w, http.StatusUnsupportedMediaType, errors.New("the upload is a form, want the file itself as the body"))
	case r.ContentLength > mostBytes:
		refuse(w, http.StatusRequestEntityTooLarge, fileTooLarge(name, mostBytes))
	default:
		err := keep(name, http.MaxBytesReader(w, r.Body, mostBytes))
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			refuse(w, http.StatusRequestEntityTooLarge, fileTooLarge(name, mostBytes))
		} else if err != nil {
			refuse(w, http.StatusUnprocessableEntity, err)
		}
	}
}

func fileTooLarge(name string, mostBytes int64) error {
	return fmt.Errorf("%s: larger than the limit of %d MiB for an upload", name, mostBytes>>20)
}

// review answers with the dry run as it is now, after setting the switches in the body if there is one.
func (a *API) review(w http.ResponseWriter, r *http.Request) {
	var switches map[string]bool
	if r.Method == http.MethodPatch {
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, status.MaxPayloadBytes)).Decode(&switches); err != nil {
			refuse(w, http.StatusBadRequest, errors.New(`the body is not switches, want such as {"waves": true}`))
			return
		}
	}
	upload, err := a.machine.Review(r.Context(), r.PathValue("id"), switches)
	switch {
	case errors.Is(err, status.ErrNoUpload):
		refuse(w, http.StatusNotFound, err)
	case err != nil:
		acknowledge(w, err)
	default:
		reply(w, upload)
	}
}

func (a *API) shape(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	if err := a.machine.Shape(r.PathValue("id"), w); err != nil {
		refuse(w, http.StatusNotFound, err) // or the client has gone
	}
}

func (a *API) preview(w http.ResponseWriter, r *http.Request) {
	replyPicture(w, func(picture io.Writer) error { return a.machine.Preview(r.PathValue("id"), picture) })
}

func replyPicture(w http.ResponseWriter, draw func(picture io.Writer) error) {
	var picture bytes.Buffer
	if err := draw(&picture); err != nil {
		refuse(w, http.StatusNotFound, err)
		return
	}
	w.Header().Set("Content-Type", "image/png")
	_, _ = picture.WriteTo(w) // a client that has gone needs no answer
}

func (a *API) start(w http.ResponseWriter, r *http.Request) {
	acknowledge(w, a.machine.Start(r.PathValue("id")))
}

// acknowledge answers a request to do something.
func acknowledge(w http.ResponseWriter, err error) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is too large, want at most %d bytes", tooLarge.Limit))
	} else if err != nil {
		refuse(w, http.StatusUnprocessableEntity, err)
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func reply(w http.ResponseWriter, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(body, '\n'))
}

func refuse(w http.ResponseWriter, code int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(failure{err.Error()})
}
