package results

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/mattn/go-sqlite3"
)

// Damaged says that the database does not hold what was written to it.
type Damaged struct{ Path, Cause string }

func (d Damaged) Error() string {
	const wayOut = "'traitfold run' keeps what is sound in it, and trains the rest again"
	return fmt.Sprintf("%s is damaged (%s); %s", d.Path, d.Cause, wayOut)
}

// wrap names the file in an error, and tells damage from other faults.
func (s *Store) wrap(err error) error {
	var fault sqlite3.Error
	switch {
	case err == nil || errors.As(err, new(Damaged)):
		return err
	case errors.As(err, &fault):
		// Our statements are fixed, so a plain error in one means that the stored schema has changed.
		if fault.Code == sqlite3.ErrCorrupt || fault.Code == sqlite3.ErrNotADB || fault.Code == sqlite3.ErrError {
			return Damaged{s.path, fault.Error()}
		}
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// check has SQLite look over the file's structure, and then checks every row of some tables.
func (s *Store) check(tables []table) error {
	var verdict string
	if err := s.db.QueryRow("PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return s.wrap(err)
	}
	if verdict != "ok" {
		return Damaged{s.path, "it fails SQLite's integrity check"}
	}
	for _, t := range tables {
		err := s.each(func(rows *sql.Rows) error {
			row, err := scanAll(rows)
			if err == nil && !sound(row) {
				err = Damaged{s.path, "a row of " + t.name + " fails its checksum"}
			}
			return err
		}, "SELECT "+t.columns+", checksum FROM "+t.name)
		if err != nil {
			return err
		}
	}
	return nil
}

// OpenSound is Open, but of a damaged database it returns what Mend would keep, and changes nothing.
func OpenSound(path string) (*Store, error) {
	s, err := Open(path)
	if !errors.As(err, new(Damaged)) {
		return s, err
	}
	return inMemory(path, Version)
}

// OpenMended is Mend and then Open, which does not check again what Mend has.
func OpenMended(path string) (s *Store, kept string, err error) {
	if kept, err = Mend(path); err != nil {
		return nil, "", err
	}
	s, err = read(path, func(*Store) error { return nil })
	return s, kept, err
}

// Mend makes the database fit for Create: it converts one of format 1, and writes a damaged one again from its sound
// rows. The damaged file is kept, and its new path returned. The caller must be the one process that may write.
func Mend(path string) (kept string, err error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	version, err := inspect(path)
	damaged := errors.As(err, new(Damaged))
	if !damaged && (err != nil || version != 1) {
		return "", err
	}
	if damaged { // no row of format 1 can be shown to be sound, so none is kept
		version = Version
	}
	draft := path + ".new"
	if err := rewrite(path, draft, version); err != nil {
		return "", err
	}
	if damaged {
		kept = path + ".damaged-" + time.Now().UTC().Format("20060102-150405.000")
		// A link leaves a database in place, should we be killed before the new one is.
		if os.Link(path, kept) != nil {
			if err := os.Rename(path, kept); err != nil {
				return "", err
			}
		}
	}
	// A journal of the old file must never be played into the new one.
	return kept, errors.Join(os.RemoveAll(path+"-journal"), os.Rename(draft, path))
}

// inspect checks the whole file, and returns its format, or 0 if that cannot be told.
func inspect(path string) (int, error) {
	s, version, err := open(path, forReading)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	if version != Version {
		return version, s.check(nil)
	}
	return version, s.check(tables)
}

func rewrite(path, draft string, version int) error {
	if err := errors.Join(os.RemoveAll(draft), os.RemoveAll(draft+"-journal")); err != nil {
		return err
	}
	fresh, err := Create(draft)
	if err != nil {
		return err
	}
	return errors.Join(fresh.copyFrom(path, version), fresh.Close())
}

// copyFrom copies every row that can be read and is sound, and drops a trial that is left without its output.
func (s *Store) copyFrom(path string, version int) error {
	// With writable_schema, SQLite reads what is left of a file that was cut short.
	old, err := connect(path, forReading+"&_writable_schema=on")
	if err != nil {
		return err
	}
	defer old.Close()
	return s.write(func(tx *sql.Tx) error {
		for _, t := range tables {
			columns, keep := t.columns+", checksum", func(row []any) error {
				if !sound(row) {
					return nil
				}
				return insert(tx, "INSERT INTO "+t.name, row[:len(row)-1]...)
			}
			if version == 1 {
				columns, keep = t.formatOne, func(row []any) error { return insert(tx, "INSERT INTO "+t.name, row...) }
			}
			if columns == "" {
				continue
			}
			if err := old.salvage(t.name, columns, keep); err != nil {
				return err
			}
		}
		_, err := tx.Exec("DELETE FROM trials WHERE id NOT IN (SELECT trial FROM outputs)")
		return err
	})
}

// maxGap is how many rows in a row may be unreadable before the rest of a table is given up.
const maxGap = 2000

// salvage visits a table's rows, and steps over those that are damaged or that refer to one which is.
func (s *Store) salvage(table, columns string, keep func(row []any) error) error {
	query := "SELECT rowid, " + columns + " FROM " + table + " WHERE rowid > ? ORDER BY rowid"
	statement, err := s.db.Prepare(query)
	if errors.As(s.wrap(err), new(Damaged)) { // the schema is, and no row can be read
		return nil
	} else if err != nil {
		return s.wrap(err)
	}
	statement.Close()
	var last int64
	for gap := 0; gap < maxGap; gap++ {
		err := s.each(func(rows *sql.Rows) error {
			row, err := scanAll(rows)
			id, _ := row[0].(int64)
			if err != nil || id <= last {
				return Damaged{s.path, "its rows are out of order"}
			}
			last, gap = id, 0
			var fault sqlite3.Error
			if err := keep(row[1:]); !errors.As(err, &fault) || fault.Code != sqlite3.ErrConstraint {
				return err
			}
			return nil
		}, query, last)
		if !errors.As(err, new(Damaged)) {
			return err
		}
		last++
	}
	return nil
}
