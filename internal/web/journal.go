package web

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"gproxy/internal/atomicfile"
	"gproxy/internal/status"
)

const (
	recentEvents   = 50
	lastJobFile    = "last-job.json"
	lastJobVersion = 1
	// jobCut is how a job ended that was running when gproxy was killed, or lost power. No machine says it.
	jobCut status.EventType = "job_cut"
)

// journal keeps what has happened, for a phone that was asleep, and what pages share beyond the machine's state.
type journal struct {
	path string // of the lastJob, or empty

	mu     sync.Mutex
	events []status.Event
	board  board
}

// board is the same on every page.
type board struct {
	// Ending is how the last job ended, until the next starts or it is dismissed.
	Ending *status.Event `json:"ending"`
	// Outcomes counts those that pages have recorded, so that the others read the receipts again.
	Outcomes int `json:"outcomes"`
}

// lastJob is stored when a job starts or ends, since that must outlive the daemon.
type lastJob struct {
	Version int           `json:"version"`
	Ending  *status.Event `json:"ending"`
}

// openJournal stores nothing if stateDir is empty.
func openJournal(stateDir string) *journal {
	j := &journal{}
	if stateDir == "" {
		return j
	}
	j.path = filepath.Join(stateDir, lastJobFile)
	var last lastJob
	text, _ := os.ReadFile(j.path) // an error leaves nothing to decode
	if err := json.Unmarshal(text, &last); err == nil && last.Version == lastJobVersion {
		j.board.Ending = last.Ending
	}
	return j
}

func (j *journal) record(event status.Event, jobName func() string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.events = append(j.events, event)
	if len(j.events) > recentEvents {
		// Gates close all through a print, and must not push out an alarm.
		routine := func(e status.Event) bool { return e.Type.IsGate() && !e.Alarm }
		oldest := max(slices.IndexFunc(j.events, routine), 0)
		j.events = slices.Delete(j.events, oldest, oldest+1)
	}
	switch event.Type {
	case status.EventJobStarted:
		j.board.Ending = nil
		j.store(&status.Event{Type: jobCut, Message: jobName() + " was cut off, because gproxy stopped or lost power", Alarm: true, Time: event.Time})
	case status.EventJobDone, status.EventJobCancelled, status.EventJobFailed:
		j.board.Ending = &event
		j.store(&event)
	}
}

func (j *journal) store(ending *status.Event) {
	if text, err := json.Marshal(lastJob{lastJobVersion, ending}); err == nil && j.path != "" {
		_ = atomicfile.WriteBytes(j.path, append(text, '\n')) // without it, only a line of the page is missing after a restart
	}
}

// note takes a command that the machine has accepted.
func (j *journal) note(command string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case command == "outcome":
		j.board.Outcomes++
	case command == "dismiss" && j.board.Ending != nil:
		j.board.Ending = nil
		j.store(nil)
	}
}

func (j *journal) read() board {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.board
}

// list returns the events oldest first.
func (j *journal) list() []status.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return append([]status.Event{}, j.events...)
}
