package uploads

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"strconv"

	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/shape"
	"gproxy/internal/status"
)

// dryRun is what people are shown of an upload. It stays while the file plays.
type dryRun struct {
	status.Upload
	report   *job.Report
	settings config.Machine
}

func (u *upload) shapePath() string { return u.path + ".shape" }

// prepareUpload is Prepare, with its path recorded.
func (s *Store) prepareUpload(ctx context.Context, u *upload) (*File, error) {
	s.dryRuns.Lock()
	defer s.dryRuns.Unlock()
	settings, err := s.settingsOf(u)
	if err != nil {
		return nil, err
	}
	draft := u.shapePath() + ".new"
	defer os.Remove(draft)
	f, err := s.prepareWith(ctx, u.path, settings, draft)
	if err != nil {
		return nil, err
	}
	f.Report.File, f.UploadID = f.Job.Name(), u.id
	shown := status.Upload{ID: u.id, Name: f.Job.Name(), Report: f.Report}
	if !s.isTable && !settings.Observed {
		shown.Switches = map[string]bool{"waves": settings.Waves.On, "supports": settings.Supports.On}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if os.Rename(draft, u.shapePath()) != nil {
		_ = os.Remove(u.shapePath()) // it is of other settings
	}
	shown.Revision = u.shown.Revision + 1
	u.shown = dryRun{shown, f.Report, settings}
	return f, nil
}

func (s *Store) settingsOf(u *upload) (config.Machine, error) {
	s.mu.Lock()
	overrides := u.overrides
	s.mu.Unlock()
	return s.settings(overrides)
}

// Review implements status.Machine.
func (s *Store) Review(ctx context.Context, id string, switches map[string]bool) (status.Upload, error) {
	u, err := s.find(id)
	if err != nil {
		return status.Upload{}, err
	}
	if err := s.setSwitches(u, switches); err != nil {
		return status.Upload{}, err
	}
	settings, err := s.settingsOf(u)
	if err != nil {
		return status.Upload{}, err
	}
	if shown, playing := s.shownOf(u); playing || reflect.DeepEqual(settings, shown.settings) {
		return shown.Upload, nil
	}
	f, err := s.prepareUpload(ctx, u)
	if err != nil {
		return status.Upload{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !u.playing && !u.removed {
		u.file, f = f, u.file
	}
	if f != nil {
		f.Close()
	}
	return u.shown.Upload, nil
}

func (s *Store) setSwitches(u *upload, switches map[string]bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	overrides := config.Overrides{}
	maps.Copy(overrides, u.overrides)
	for name, on := range switches {
		switch {
		case s.isTable || name != "waves" && name != "supports":
			return fmt.Errorf("there is no switch %.40q; a printer's upload has waves and supports", name)
		case u.playing:
			return errPlaying
		}
		overrides[name] = json.RawMessage(strconv.FormatBool(on))
	}
	u.overrides = overrides
	return nil
}

func (s *Store) shownOf(u *upload) (shown dryRun, playing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return u.shown, u.playing
}

// Shape implements status.Machine.
func (s *Store) Shape(id string, w io.Writer) error {
	u, err := s.find(id)
	if err != nil {
		return err
	}
	shown, _ := s.shownOf(u)
	recording, err := os.Open(u.shapePath())
	if err != nil {
		return errors.New("there was no room to store the drawing")
	}
	defer recording.Close()
	info, err := recording.Stat()
	if err != nil {
		return err
	}
	return shape.Export(w, recording, info.Size(), shown.report.RisksAsSent(shown.settings.Observed))
}
