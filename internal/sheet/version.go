package sheet

// The last column of every table that gproxy writes. A person's own sheet may leave it out.
const (
	VersionColumn = "format_version"
	Version       = "2" // has risks on the new scale, and adds columns to version 1
)

// CheckVersion refuses a row that a later gproxy wrote.
func (r Row) CheckVersion() error {
	if version := r.Text(VersionColumn); version != "" && version != "1" && version != Version {
		return r.Errorf("%s is %.40q, want 1 or %s; a later gproxy wrote it", VersionColumn, version, Version)
	}
	return nil
}
