package weights

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/docker/go-units"
	"github.com/google/renameio/v2"
)

// Resolver finds a model's files: in the user's folder, then in the cache, then at the maker's address.
type Resolver struct {
	Folder string       // the --weights folder, if any
	Cache  string       // where downloads are kept; empty: traitfold/weights in the user's cache folder
	Note   func(string) // told of each download and its licence; may be nil
}

// Locate returns the path of each of the model's files, or "" for one that is not on this machine. It checks none.
func (r Resolver) Locate(m Model) []string {
	folders := r.ownFolders(m)
	if cache, err := r.cacheFolder(m); err == nil && (m.Repo != "" || !m.Substitute) {
		folders = append(folders, cache)
	}
	if m.Repo != "" {
		folders = append(folders, hubFromEnvironment().snapshot(m))
	}
	paths := make([]string, len(m.Files))
	for i, file := range m.Files {
		paths[i] = find(folders, file)
	}
	return paths
}

// Resolve returns the path of each of the model's files, checked against every hash that is known. It downloads
// those that are missing, or damaged in a cache. The weights come last, so that a network that cannot be run, or a
// repository that lacks a file, costs no large download.
func (r Resolver) Resolve(ctx context.Context, m Model) ([]string, error) {
	paths := make([]string, len(m.Files))
	for turn := range m.Files {
		i := (turn + 1) % len(m.Files)
		var err error
		if paths[i], err = r.resolve(ctx, m, m.Files[i]); err != nil {
			return nil, err
		}
		if m.Files[i].Name == repoConfig && m.Families != nil {
			if _, err := ReadArchitecture(paths[i], m.Families...); err != nil {
				return nil, fmt.Errorf("%s cannot be used: %w", m.Name, err)
			}
		}
	}
	return paths, nil
}

func (r Resolver) resolve(ctx context.Context, m Model, file Source) (string, error) {
	path := find(r.ownFolders(m), file)
	if path == "" {
		path, err := r.cached(ctx, m, file)
		if err != nil {
			return "", fmt.Errorf("%s: %w; %s", file.Name, err, r.wayOut(m, file))
		}
		return path, nil
	}
	if err := r.check(checksum(file.SHA256), path); err != nil {
		return "", fmt.Errorf("%s: this is not the %s file: %w; delete it and get it again from %s, "+
			"or name it as a substitute in the model's params", path, m.Name, err, m.address(file))
	}
	return path, nil
}

// ownFolders are those that the user keeps, and that nothing is written to.
func (r Resolver) ownFolders(m Model) []string {
	var folders []string
	if m.Path != "" {
		folders = append(folders, m.Path)
	}
	if r.Folder != "" {
		folders = append(folders, r.userFolder(m))
		if m.Repo != "" {
			folders = append(folders, filepath.Join(r.Folder, path.Base(m.Repo)))
		}
	}
	return folders
}

func find(folders []string, file Source) string {
	for _, folder := range folders {
		if path := filepath.Join(folder, file.Name); exists(path) {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// userFolder is where the model's files belong in the --weights folder.
func (r Resolver) userFolder(m Model) string {
	if m.Repo == "" && m.Files[0].Name == repoWeights {
		return filepath.Join(r.Folder, m.Name)
	}
	return filepath.Join(r.Folder, m.Repo)
}

func (r Resolver) cacheFolder(m Model) (string, error) {
	if r.Cache != "" {
		return filepath.Join(r.Cache, m.Repo), nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "traitfold", "weights", m.Repo), err
}

func (r Resolver) wayOut(m Model, file Source) string {
	if m.address(file) == "" {
		return "correct its name in the experiment file, or put it in the folder that --weights names"
	}
	place := "DIR"
	if r.Folder != "" {
		place = r.Folder
	}
	return fmt.Sprintf("get %s from %s (licence: %s), save it as %s, and pass --weights %s",
		m.Name, m.address(file), m.Licence, filepath.Join(place, m.Repo, file.Name), place)
}

// address is where a person can download the file, or "".
func (m Model) address(file Source) string {
	if m.Repo != "" {
		return hubFromEnvironment().address(m, file)
	}
	return file.URL
}

// cached returns a file's path in our cache, once it is there and sound.
func (r Resolver) cached(ctx context.Context, m Model, file Source) (string, error) {
	if m.address(file) == "" {
		return "", fmt.Errorf("there is no such file in %s", m.Path)
	}
	folder, err := r.cacheFolder(m)
	if err != nil {
		return "", err
	}
	target := filepath.Join(folder, file.Name)
	if m.Repo != "" {
		return target, r.fromHub(ctx, m, file, target)
	}
	return target, r.fromURL(ctx, m, file, target)
}

// fromHub makes target a link into the cache that all Hugging Face clients share. The link keeps the model as it
// was first used, when the repository moves on.
func (r Resolver) fromHub(ctx context.Context, m Model, file Source, target string) error {
	h := hubFromEnvironment()
	shared := filepath.Join(h.snapshot(m), file.Name)
	if exists(target) {
		linked, _ := os.Readlink(target) // empty for a file that was copied here
		if r.sound(target, cmp.Or(checksum(file.SHA256), blobChecksum(linked))) {
			return nil
		}
		m.Revision = cmp.Or(string(asChecksum(filepath.Base(filepath.Dir(linked)))), m.Revision)
	} else if r.sound(shared, cmp.Or(checksum(file.SHA256), blobChecksum(shared))) {
		return linkAbsolute(shared, target)
	}
	if offline() {
		return errOffline
	}
	shared, err := h.download(ctx, m, file, r.announcer(m, file))
	if err != nil {
		return fmt.Errorf("the download failed: %w", err)
	}
	return linkAbsolute(shared, target)
}

func linkAbsolute(to, path string) error {
	to, err := filepath.Abs(to)
	if err != nil {
		return err
	}
	return link(to, path)
}

// fromURL downloads to target. Where the maker gives no hash, it records the file's own beside it, to find damage by.
func (r Resolver) fromURL(ctx context.Context, m Model, file Source, target string) error {
	record := target + ".sha256"
	recorded, _ := os.ReadFile(record) // absent before the first download
	sum := cmp.Or(checksum(file.SHA256), asChecksum(string(recorded)))
	if r.sound(target, sum) {
		return nil
	}
	if !exists(target) {
		sum = checksum(file.SHA256) // by deleting the file, the user takes whatever the maker has now
	}
	if err := (remote{address: file.URL, announce: r.announcer(m, file)}).download(ctx, target, sum); err != nil {
		return fmt.Errorf("the download failed: %w", err)
	}
	if sum != "" {
		return nil
	}
	sum, err := hashFile(sha256.New(), target)
	if err != nil {
		return err
	}
	return renameio.WriteFile(record, []byte(sum), 0o666)
}

// sound reports whether a cache has the file undamaged.
func (r Resolver) sound(path string, sum checksum) bool {
	if !exists(path) {
		return false
	}
	err := r.check(sum, path)
	if err != nil {
		r.notef("%s is damaged: %v", path, err)
	}
	return err == nil
}

// announcer returns a function that tells of a download and its size, once however often it is tried.
func (r Resolver) announcer(m Model, file Source) func(bytes int64) {
	var once sync.Once
	return func(bytes int64) {
		size := "of a size that the server does not give"
		if bytes >= 0 {
			size = units.HumanSizeWithPrecision(float64(bytes), 3)
		}
		once.Do(func() { r.notef("downloading %s (licence: %s), %s, from %s", m.Name, m.Licence, size, m.address(file)) })
	}
}

func (r Resolver) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}
