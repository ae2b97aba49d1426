package web

import (
	"io"
	"net/http"

	"gproxy/internal/status"
)

// serveFolder adds the routes of a table's folder of patterns.
func serveFolder(mux *http.ServeMux, folder status.Folder) {
	mux.HandleFunc("GET /api/patterns", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, append([]string{}, folder.Patterns()...))
	})
	mux.HandleFunc("GET /api/patterns/picture", func(w http.ResponseWriter, r *http.Request) {
		replyPicture(w, func(picture io.Writer) error { return folder.Picture(r.Context(), r.URL.Query().Get("name"), picture) })
	})
	mux.HandleFunc("POST /api/patterns", func(w http.ResponseWriter, r *http.Request) {
		receiveFile(w, r, status.MaxPatternBytes, func(name string, content io.Reader) error {
			err := folder.AddPattern(r.Context(), name, content)
			if err == nil {
				w.WriteHeader(http.StatusNoContent)
			}
			return err
		})
	})
}
