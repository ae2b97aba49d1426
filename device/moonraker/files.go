package moonraker

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
)

// Download opens a file in the gcodes folder.
func (c *Client) Download(ctx context.Context, name string) (io.ReadCloser, error) {
	return c.open(c.request(ctx, http.MethodGet, "/server/files/gcodes/"+name, nil, nil))
}

// Processors returns the names of those that Moonraker has run on a file with success.
func (c *Client) Processors(ctx context.Context, name string) ([]string, error) {
	var metadata struct {
		Processors []string `json:"file_processors"`
	}
	err := c.get(ctx, "/server/files/metadata", url.Values{"filename": {name}}, &metadata)
	return metadata.Processors, err
}

// Upload stores a file in the gcodes folder, in place of any of that name, and returns
// the name that it got. Moonraker checks its SHA-256, and runs its processors before it answers.
func (c *Client) Upload(ctx context.Context, name string, content *io.SectionReader) (string, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return "", err
	}
	var frame bytes.Buffer // all of the form but the content; writing to it cannot fail
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("checksum", hex.EncodeToString(sum.Sum(nil)))
	_, _ = form.CreateFormFile("file", name)
	contentAt := int64(frame.Len())
	_ = form.Close()

	body := io.MultiReader(io.LimitReader(&frame, contentAt), io.NewSectionReader(content, 0, content.Size()), &frame)
	request := c.request(ctx, http.MethodPost, "/server/files/upload", nil, body)
	request.ContentLength = int64(frame.Len()) + content.Size()
	request.Header.Set("Content-Type", form.FormDataContentType())
	reply := struct{ Item struct{ Path string } }{}
	reply.Item.Path = name
	err := c.decode(request, &reply)
	return reply.Item.Path, err
}
