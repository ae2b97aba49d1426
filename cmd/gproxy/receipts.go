package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"gproxy/internal/atomicfile"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
)

type receiptsCmd struct {
	Instance config.Instance `embed:""`

	List    receiptsListCmd    `cmd:"" default:"withargs" help:"List the prints, newest first."`
	Show    receiptsShowCmd    `cmd:"" help:"Print one receipt as JSON."`
	Outcome receiptsOutcomeCmd `cmd:"" help:"Record how a print came out."`
	Import  receiptsImportCmd  `cmd:"" help:"Record outcomes from a spreadsheet's CSV."`
	Export  receiptsExportCmd  `cmd:"" help:"Write every receipt as a row of CSV."`
}

func (c *receiptsCmd) Validate() error { return c.Instance.Check() }

// openReceipts returns the store, in which no job that has crashed still counts as running.
func openReceipts(instance *config.Instance, log zerolog.Logger) *receipts.Store {
	store := receipts.NewStore(instance.StateDir())
	if err := store.MarkCrashed(); err != nil {
		log.Warn().Msg(err.Error())
	}
	return store
}

// listReceipts warns of files that cannot be read, and fails only if that is all of them.
func listReceipts(store *receipts.Store, limit int, log zerolog.Logger) ([]*receipts.Receipt, error) {
	list, err := store.List(limit)
	if err != nil && len(list) > 0 {
		log.Warn().Msg("skipped " + err.Error())
		return list, nil
	}
	return list, err
}

func findReceipt(store *receipts.Store, name string, log zerolog.Logger) (*receipts.Receipt, error) {
	if strings.EqualFold(name, "last") {
		return store.Last()
	}
	if store.Has(name) {
		return store.Get(name)
	}
	list, err := listReceipts(store, 0, log)
	if err != nil {
		return nil, err
	}
	r, err := receipts.NewIndex(list).Find(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", store.Dir(), err)
	}
	return store.Get(r.ID)
}

func analyzeWithReceipt(j *job.Job, options job.Analysis, log zerolog.Logger) (*job.Report, error) {
	report, receipt, err := j.AnalyzeWithReceipt(options)
	if err != nil {
		return nil, err
	}
	store := receipts.NewStore(j.Machine.StateDir())
	if err := store.Save(receipt); err != nil {
		return nil, err
	}
	log.Info().Str("id", receipt.ID).Msg("kept the receipt " + store.Path(receipt.ID))
	return report, nil
}

type receiptsListCmd struct {
	Limit uint16 `placeholder:"N" help:"List only the newest N."`
	JSON  bool   `help:"Print one JSON object for each print."`
}

func (c *receiptsListCmd) Run(store *receipts.Store, log zerolog.Logger) error {
	list, err := listReceipts(store, int(c.Limit), log)
	switch {
	case err != nil:
		return err
	case len(list) == 0:
		fmt.Fprintf(os.Stderr, "There are no receipts in %s.\n", store.Dir())
		return nil
	case !c.JSON:
		return receipts.WriteTable(os.Stdout, list)
	}
	for _, r := range list {
		if err := json.NewEncoder(os.Stdout).Encode(r.Summary()); err != nil {
			return err
		}
	}
	return nil
}

type receiptsShowCmd struct {
	Receipt string `arg:"" default:"last" help:"An ID or its last part, a job's file name, or last."`
}

func (c *receiptsShowCmd) Run(store *receipts.Store, log zerolog.Logger) error {
	r, err := findReceipt(store, c.Receipt, log)
	if err != nil {
		return err
	}
	return r.WriteJSON(os.Stdout)
}

type receiptsOutcomeCmd struct {
	Receipt string `arg:"" help:"An ID or its last part, a job's file name, or last."`
	Verdict string `arg:"" optional:"" help:"pass or fail."`

	Curl        *float64 `placeholder:"MM" help:"The furthest that the overhang is from where it should be."`
	Detached    *bool    `negatable:"" help:"The overhang came off its anchor."`
	BeadBreak   *bool    `negatable:"" help:"A strand broke."`
	Roughness   *float64 `placeholder:"UM" help:"The underside's roughness, in micrometres."`
	Photo       string   `type:"path" placeholder:"FILE" help:"A photo, of which only the SHA-256 is kept."`
	Note        *string  `placeholder:"TEXT" help:"Anything else."`
	Geometry    *string  `placeholder:"NAME" help:"Name the shape. Without a name, calibrate tells shapes apart by span and area."`
	CoolingDuct *string  `placeholder:"NAME" help:"Name the part fan's duct."`
	Clear       bool     `help:"Forget the outcome that was recorded before."`
}

func (c *receiptsOutcomeCmd) entry() (*receipts.Entry, error) {
	e := &receipts.Entry{Label: c.Geometry, CoolingDuct: c.CoolingDuct, Clear: c.Clear}
	e.Outcome = receipts.Outcome{CurlMM: c.Curl, Detached: c.Detached, BeadBreak: c.BeadBreak, RoughnessUM: c.Roughness, Note: c.Note}
	e.Passed = receipts.ParseVerdict(c.Verdict)
	if e.Passed == nil && c.Verdict != "" {
		return nil, usageError{fmt.Errorf("the verdict is %q, want pass or fail", c.Verdict)}
	}
	if c.Photo != "" {
		hash, err := receipts.HashPhoto(c.Photo)
		if err != nil {
			return nil, err
		}
		e.PhotoSHA256 = &hash
	}
	if *e == (receipts.Entry{}) {
		return nil, usageError{errors.New("nothing to record: give the receipt, then pass, fail or a flag such as --curl")}
	}
	if err := e.Check(); err != nil {
		return nil, usageError{err}
	}
	return e, nil
}

func (c *receiptsOutcomeCmd) Run(store *receipts.Store, log zerolog.Logger) error {
	entry, err := c.entry()
	if err != nil {
		return err
	}
	r, err := findReceipt(store, c.Receipt, log)
	if err != nil {
		return err
	}
	if err := store.Record(r.ID, entry); err != nil {
		return err
	}
	r, err = store.Get(r.ID)
	if err != nil {
		return err
	}
	return receipts.WriteTable(os.Stdout, []*receipts.Receipt{r})
}

type receiptsImportCmd struct {
	File string `arg:"" help:"A CSV file with a column id or job, and any of the outcome's columns."`
}

func (c *receiptsImportCmd) Run(store *receipts.Store, log zerolog.Logger) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	list, err := listReceipts(store, 0, log)
	if err != nil {
		return err
	}
	imported, err := receipts.Import(c.File, file, receipts.NewIndex(list))
	if err != nil {
		return fmt.Errorf("%w\nnothing was recorded", err)
	}
	if len(imported.Ignored) > 0 {
		log.Warn().Msgf("%s: ignored the columns %q", c.File, imported.Ignored)
	}
	for _, id := range imported.News {
		if err := store.Record(id, imported.Entries[id]); err != nil {
			return err
		}
	}
	fmt.Printf("Outcomes recorded: %d, of which %d are new or changed\n", len(imported.Entries), len(imported.News))
	return nil
}

type receiptsExportCmd struct {
	File string `arg:"" default:"-" help:"The file to write, or - for standard output."`
}

func (c *receiptsExportCmd) Run(store *receipts.Store, log zerolog.Logger) error {
	list, err := listReceipts(store, 0, log)
	if err != nil {
		return err
	}
	if c.File == "-" {
		return receipts.Export(os.Stdout, list)
	}
	return atomicfile.Write(c.File, func(w io.Writer) error {
		// Without a byte order mark, Excel misreads every accent.
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
		return receipts.Export(w, list)
	})
}
