package receipts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"gproxy/internal/optional"
	"gproxy/internal/testkit"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func get(t testing.TB, s *Store, id string) *Receipt {
	t.Helper()
	r, err := s.Get(id)
	testkit.Check(t, err)
	return r
}

// saved stores a finished print for each job, a minute apart, and returns their IDs.
func saved(t testing.TB, s *Store, jobs ...string) (ids []string) {
	t.Helper()
	for i, job := range jobs {
		recorder := NewRecorder("file", noon.Add(time.Duration(i)*time.Minute))
		recorder.Job = job
		testkit.Check(t, s.Save(recorder.Snapshot(Done, noon)))
		ids = append(ids, recorder.id)
	}
	return ids
}

func TestSnapshotsNeverOverwriteAnOutcome(t *testing.T) {
	state, recorder := t.TempDir(), NewRecorder("host", noon)
	daemon, user := NewStore(state), NewStore(state)
	testkit.Check(t, daemon.Save(recorder.Snapshot(Running, noon)))
	var saving sync.WaitGroup
	saving.Go(func() {
		for range 40 {
			if err := daemon.Save(recorder.Snapshot(Running, noon)); err != nil {
				t.Error(err)
			}
		}
	})
	for i := range 20 {
		testkit.Check(t, user.Record(recorder.id, &Entry{Outcome: Outcome{CurlMM: new(float64(i))}, Label: new("hook")}))
		if r := get(t, user, recorder.id); optional.OrZero(r.Outcome.CurlMM) != float64(i) {
			t.Errorf("outcome %d was lost", i)
		}
	}
	saving.Wait()
	testkit.Check(t, daemon.Save(recorder.Snapshot(Done, noon)))
	if r := get(t, user, recorder.id); optional.OrZero(r.Outcome.CurlMM) != 19 || optional.OrZero(r.Geometry.Label) != "hook" || r.Ended != Done {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyAJobWhoseProcessIsGoneIsMarkedCrashed(t *testing.T) {
	store := NewStore(t.TempDir())
	running, finished := NewRecorder("host", noon), NewRecorder("host", noon)
	first := store.NewWriter(func(err error) { t.Error(err) })
	first.Save(finished.Snapshot(Running, noon))
	first.Save(running.Snapshot(Running, noon))
	testkit.Eventually(t, "a snapshot", func() bool { _, err := os.Stat(store.Path(running.id)); return err == nil })
	first.Save(finished.Snapshot(Cancelled, noon))

	testkit.Check(t, store.NewWriter(func(err error) { t.Error(err) }).Close(time.Minute))
	if got := get(t, store, running.id).Ended; got != Running {
		t.Errorf("a second process marked a live job %v", got)
	}
	testkit.Check(t, first.Close(time.Minute))
	testkit.Check(t, store.NewWriter(func(err error) { t.Error(err) }).Close(time.Minute))
	if crashed, cancelled := get(t, store, running.id).Ended, get(t, store, finished.id).Ended; crashed != Crashed || cancelled != Cancelled {
		t.Errorf("got %v and %v", crashed, cancelled)
	}
	if left, _ := store.idsWith(runningSuffix); left != nil {
		t.Errorf("locks left behind: %v", left)
	}
}

func TestAStuckDiskNeitherBlocksNorFillsMemory(t *testing.T) {
	store := NewStore(t.TempDir())
	var reported []error
	w := store.NewWriter(func(err error) { reported = append(reported, err) })
	var last *Receipt
	testkit.Check(t, store.locked(func() error {
		for range 1000 {
			last = NewRecorder("host", noon).Snapshot(Done, noon)
			w.Save(last)
		}
		return nil
	}))
	testkit.Check(t, w.Close(time.Minute))
	if ids, _ := store.ids(); len(ids) > 2*maxPending || !strings.Contains(fmt.Sprint(reported), "were lost") {
		t.Errorf("%d receipts were held, and it reported %v", len(ids), reported)
	}
	get(t, store, last.ID)
}

func TestAReceiptThatFailedToSaveIsTriedAgain(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	testkit.Check(t, os.WriteFile(state, nil, 0o644)) // a file where the folder belongs
	store, failures := NewStore(state), make(chan error, 8)
	w := store.NewWriter(func(err error) { failures <- err })
	r := NewRecorder("host", noon).Snapshot(Done, noon)
	w.Save(r)
	for !strings.Contains((<-failures).Error(), r.ID) {
		continue
	}
	testkit.Check(t, os.Remove(state))
	testkit.Check(t, w.Close(time.Minute))
	get(t, store, r.ID)
}

func TestAVerdictGoesToTheLastPrintOrTheOneNamed(t *testing.T) {
	store := NewStore(t.TempDir())
	if err := store.RecordVerdict("pass"); err == nil {
		t.Error("an empty store took a verdict")
	}
	ids := saved(t, store, "a.gcode", "b.gcode")
	testkit.Check(t, store.Save(NewRecorder("file", noon.Add(time.Hour)).Snapshot(Analyzed, noon)))
	testkit.Check(t, store.RecordVerdict(" FAIL\n"))
	testkit.Check(t, store.RecordVerdict(`{"id": "`+ids[0]+`", "passed": true}`))
	list, err := store.Summaries(3)
	testkit.Check(t, err)
	if list[0].Passed != nil || *list[1].Passed || !*list[2].Passed || list[2].Job != "a.gcode" {
		t.Errorf("got %+v", list)
	}
	for _, payload := range []string{"", "maybe", `{"id": "` + ids[0] + `"}`, `{"id": "../weights", "passed": true}`, `{"id": "x", "passed": true}`} {
		if store.RecordVerdict(payload) == nil {
			t.Errorf("%q was accepted", payload)
		}
	}
}

func TestADamagedOrNewerFileIsNamedAndHidesNoOther(t *testing.T) {
	store := NewStore(t.TempDir())
	ids := saved(t, store, "a", "b", "c")
	testkit.Check(t, os.WriteFile(store.Path(ids[0]), []byte(`{"version": 1, "id`), 0o644))
	testkit.Check(t, os.WriteFile(store.Path(ids[1]), []byte(`{"version": 3, "lines": "many"}`), 0o644))
	list, err := store.List(0)
	if text := fmt.Sprint(err); len(list) != 1 || !strings.Contains(text, ids[0]+".json: not a receipt") || !strings.Contains(text, "version is 3") {
		t.Errorf("got %d receipts and %v", len(list), err)
	}
}

func TestIDsSortByTime(t *testing.T) {
	for ms := 0; ms < 2000; ms += 2 {
		at := noon.Add(time.Duration(ms) * time.Millisecond)
		if earlier, later := newID(at), newID(at.Add(2*time.Millisecond)); earlier >= later || !isID(earlier) {
			t.Fatalf("%s then %s", earlier, later)
		}
	}
}

func FuzzDecode(f *testing.F) {
	var seed strings.Builder
	testkit.Check(f, NewRecorder("host", noon).Snapshot(Done, noon).WriteJSON(&seed))
	f.Add(seed.String())
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := decode(strings.NewReader(text)); err == nil {
			testkit.Check(t, Export(&strings.Builder{}, []*Receipt{r}))
			testkit.Check(t, WriteTable(&strings.Builder{}, []*Receipt{r}))
		}
	})
}
