package calibrate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
	"gproxy/planner/material"
)

// MeasureFeatures replaces each print's features with those of its file in
// dir, by the same way as analyze --receipt with default settings.
func (set *Set) MeasureFeatures(ctx context.Context, dir string, instance config.Instance) error {
	var machine config.Machine
	if err := kong.ApplyDefaults(&machine, config.Vars()); err != nil {
		return err
	}
	machine.Instance = instance
	plates := map[[2]string][]receipts.Region{}
	for i := range set.Samples {
		s := &set.Samples[i]
		plate := [2]string{filepath.Join(dir, s.File), s.Material}
		if plates[plate] == nil {
			machine.Printer.Material = material.ParseNames(s.Material)
			regions, err := regionsOf(ctx, plate[0], machine)
			if err != nil {
				return fmt.Errorf("%s: %v", s.ID, err) //nolint:errorlint // a bad material here is the table's fault, not a flag's
			}
			plates[plate] = regions
		}
		regions := slices.DeleteFunc(slices.Clone(plates[plate]), s.excludes)
		switch region := receipts.Subject(regions); {
		case region == nil:
			return fmt.Errorf("%s: %s has no overhang within the box %v", s.ID, s.File, s.BoxMM)
		case !strings.EqualFold(region.Material, s.Material):
			return fmt.Errorf("%s: %s contradicts the material %s", s.ID, s.File, s.Material)
		default:
			s.describe(regions, false)
		}
	}
	return nil
}

func regionsOf(ctx context.Context, path string, machine config.Machine) ([]receipts.Region, error) {
	j, err := job.Open(ctx, path, machine)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	_, receipt, err := j.AnalyzeWithReceipt(job.Analysis{})
	if err != nil {
		return nil, err
	}
	return receipt.Geometry.Regions, nil
}

// excludes reports whether a region belongs to another object on the plate. A print without a box has the whole plate.
func (s *Sample) excludes(r receipts.Region) bool {
	x, y := (r.BoxMM[0]+r.BoxMM[2])/2, (r.BoxMM[1]+r.BoxMM[3])/2
	return s.BoxMM != [4]float64{} && (x < s.BoxMM[0] || y < s.BoxMM[1] || x > s.BoxMM[2] || y > s.BoxMM[3])
}
