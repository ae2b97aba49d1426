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
}

// failure is the body of every reply that is not a success.
type failure struct {
	Error string `json:"error"`
}

type api struct {
	name    string
	machine status.Machine
	// streams has room for as many live streams as may be open.
	streams chan struct{}
}

// API serves a machine under /api/, and follows its events for as long as the
// process runs. It checks nothing about who is asking: use it bare
// only on a socket that the file system protects.
func API(name string, machine status.Machine) http.Handler {
	a := &api{name: name, machine: machine, streams: make(chan struct{}, maxStreams)}
	recent := &history{}
	go recent.record(machine.Subscribe(context.Background()))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/info", a.info)
	mux.HandleFunc("GET /api/state", func(w http.ResponseWriter, _ *http.Request) { reply(w, machine.State()) })
	mux.HandleFunc("GET /api/risk", func(w http.ResponseWriter, _ *http.Request) { reply(w, machine.Risk()) })
	mux.HandleFunc("GET /api/events", func(w http.ResponseWriter, _ *http.Request) { reply(w, recent.list()) })
	mux.HandleFunc("GET /api/live", a.live)
	mux.HandleFunc("GET /api/receipts", a.receipts)
	mux.HandleFunc("POST /api/commands/{name}", a.command)
	mux.HandleFunc("POST /api/uploads", a.upload)
	mux.HandleFunc("GET /api/uploads/{id}/preview", a.preview)
	mux.HandleFunc("POST /api/uploads/{id}/start", a.start)
	mux.HandleFunc("DELETE /api/uploads/{id}", func(w http.ResponseWriter, r *http.Request) { acknowledge(w, machine.Remove(r.PathValue("id"))) })
	return mux
}

func (a *api) info(w http.ResponseWriter, _ *http.Request) {
	reply(w, Info{
		Name: a.name, Materials: a.machine.Materials(),
		MinSpeedMMS: status.MinSpeedMMS, MaxSpeedMMS: status.MaxSpeedMMS, MaxUploadBytes: status.MaxUploadBytes,
	})
}

func (a *api) receipts(w http.ResponseWriter, _ *http.Request) {
	receipts, err := a.machine.Receipts(recentReceipts)
	if err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	reply(w, append([]status.Receipt{}, receipts...))
}

func (a *api) command(w http.ResponseWriter, r *http.Request) {
	payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, status.MaxPayloadBytes))
	if err == nil {
		err = a.machine.Command(r.PathValue("name"), string(payload))
	}
	acknowledge(w, err)
}

func (a *api) upload(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("name")
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	switch {
	case name == "":
		refuse(w, http.StatusBadRequest, errors.New("the upload has no name, want ?name=FILE"))
	case strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/"):
		// Its boundaries and headers would be stored as G-code.
		refuse(w, http.StatusUnsupportedMediaType, errors.New("the upload is a form, want the file itself as the body"))
	case r.ContentLength > status.MaxUploadBytes:
		acknowledge(w, &http.MaxBytesError{Limit: status.MaxUploadBytes})
	default:
		upload, err := a.machine.Upload(r.Context(), name, http.MaxBytesReader(w, r.Body, status.MaxUploadBytes))
		if err != nil {
			acknowledge(w, err)
			return
		}
		reply(w, upload)
	}
}

func (a *api) preview(w http.ResponseWriter, r *http.Request) {
	var picture bytes.Buffer
	if err := a.machine.Preview(r.PathValue("id"), &picture); err != nil {
		refuse(w, http.StatusNotFound, err)
		return
	}
	w.Header().Set("Content-Type", "image/png")
	_, _ = picture.WriteTo(w) // a client that has gone needs no answer
}

func (a *api) start(w http.ResponseWriter, r *http.Request) {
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
