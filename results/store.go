// Package results is the SQLite store of an experiment's trials, predictions and provenance.
package results

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3"
)

// Version is the version of the schema, kept in SQLite's user_version.
const Version = 2

// applicationID marks a SQLite file as ours. It spells "TFLD".
const applicationID = 0x54464c44

//go:embed schema.sql
var schema string

// Not mode=ro, which could not roll back the journal that a killed writer leaves. The rollback journal stays, because
// the write-ahead log is unsafe on the network file systems of clusters.
const (
	forReading = "mode=rw&_query_only=on"
	forWriting = "mode=rwc&_txlock=immediate&_foreign_keys=on&_synchronous=FULL"
)

// Store is an open results database. One process at a time may write to it, and any number may read.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens the database for reading, and checks all but the predictions, which are checked as they are read.
// Where there is none yet, it returns a store with nothing in it. One of format 1 is converted in memory.
func Open(path string) (*Store, error) {
	return read(path, func(s *Store) error { return s.check(tables[:len(tables)-1]) })
}

// read is Open, with the check that a database of the current format must pass.
func read(path string, check func(*Store) error) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return inMemory(path, 0)
	}
	s, version, err := open(path, forReading)
	switch {
	case err != nil:
		return nil, err
	case version == 0:
		s.Close()
		return inMemory(path, 0)
	case version == 1:
		defer s.Close()
		if err := s.check(nil); err != nil {
			return nil, err
		}
		return inMemory(path, 1)
	}
	if err := check(s); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// inMemory returns what is sound in a file of some format, or an empty store for format 0.
func inMemory(path string, version int) (*Store, error) {
	db, err := sql.Open("sqlite3", ":memory:?_foreign_keys=on")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db: db, path: path}
	err = s.initialise()
	if err == nil && version != 0 {
		err = s.copyFrom(path, version)
	}
	if err == nil {
		_, err = db.Exec("PRAGMA query_only = on")
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Create opens the database for writing, and makes it if there is none. One that is there must have been through Mend.
func Create(path string) (*Store, error) {
	s, version, err := open(path, forWriting)
	switch {
	case err != nil:
		return nil, err
	case version == 0:
		err = s.initialise()
	case version != Version:
		err = fmt.Errorf("%s: cannot write to format %d", path, version)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) initialise() error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(schema + fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, Version))
		return err
	})
}

func connect(path, options string) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: absolute, RawQuery: options + "&_busy_timeout=60000"}
	db, err := sql.Open("sqlite3", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &Store{db: db, path: path}, nil
}

// open returns the file's format too, which is 0 for an empty one.
func open(path, options string) (*Store, int, error) {
	s, err := connect(path, options)
	if err != nil {
		return nil, 0, err
	}
	version, err := s.format()
	if err != nil {
		s.Close()
		return nil, 0, err
	}
	return s, version, nil
}

func (s *Store) format() (int, error) {
	var application, version, all, ours int
	err := s.db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema),
			(SELECT count(*) FROM sqlite_schema WHERE name IN ('environments', 'searches', 'outputs', 'facts'))
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &all, &ours)
	switch {
	case err != nil:
		return 0, s.wrap(err)
	case application == 0 && all == 0:
		return 0, nil
	case application != applicationID && ours < 3:
		return 0, fmt.Errorf("%s: not a traitfold results database; move it away", s.path)
	case application == applicationID && version > Version:
		return 0, fmt.Errorf("%s: written by a newer traitfold (format %d; this one reads up to %d); upgrade traitfold",
			s.path, version, Version)
	case application != applicationID || ours != version+2:
		return 0, Damaged{s.path, "its header does not fit its tables"}
	}
	return version, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// write runs change in one transaction.
func (s *Store) write(change func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return s.wrap(err)
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back by itself, and err is the cause
		return s.wrap(err)
	}
	return s.wrap(tx.Commit())
}

// each calls scan for every row of a query.
func (s *Store) each(scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return s.wrap(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return s.wrap(err)
		}
	}
	return s.wrap(rows.Err())
}
