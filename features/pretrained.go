package features

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/seal"
)

// WeightsName tells one pretrained model from the others of an experiment, wherever its folder moves.
func (s *Source) WeightsName(m weights.Model) string {
	name := "weights\n" + m.Name
	if m.Role != "" {
		name += "\n" + m.Role
	}
	home, _ := filepath.Abs(s.Home)
	path, _ := filepath.Abs(m.Path)
	if relative, err := filepath.Rel(home, path); err == nil && m.Path != "" {
		return name + "\n" + relative
	}
	return name
}

// WeightsID returns what stands for a model's weights in a piece's settings, without loading them: the maker's hashes,
// or else the files' own, or the last known if they are absent. It is empty if there is no telling.
func (s *Source) WeightsID(ctx context.Context, m weights.Model) (id string, err error) {
	var hashes []string
	for _, file := range m.Files {
		hashes = append(hashes, file.SHA256)
	}
	if !slices.Contains(hashes, "") {
		return strings.Join(hashes, "+"), nil
	}
	paths := s.Weights.Locate(m)
	if s.Settled || slices.Contains(paths, "") {
		if known := s.recallWeights(s.WeightsName(m)); known != "" || !s.Download {
			s.Learn(s.WeightsName(m), known)
			return known, nil
		}
	}
	if s.Download { // which also replaces a download that has been damaged
		if paths, err = s.Weights.Resolve(ctx, m); err != nil {
			return "", err
		}
	}
	if id, err = s.filesID(paths); err != nil {
		return "", err
	}
	s.learnWeights(s.WeightsName(m), id)
	return id, nil
}

// Facts about weights are noted in the cache too, so that a first run needs no weights for features that are made.
func (s *Source) notePath(fact string) string {
	return filepath.Join(s.Cache.dir, "weights", hashOf(fact))
}

func (s *Source) recallWeights(fact string) string {
	if known := s.recall(fact); known != "" {
		return known
	}
	text, _ := os.ReadFile(s.notePath(fact)) // absent until the files have been seen
	if value, sum, _ := strings.Cut(string(text), " "); sum == hashOf(value) {
		return value
	}
	return ""
}

func (s *Source) learnWeights(fact, value string) {
	s.Learn(fact, value)
	if s.Download && os.MkdirAll(filepath.Dir(s.notePath(fact)), 0o777) == nil { // a read-only cache does without
		_ = renameio.WriteFile(s.notePath(fact), []byte(value+" "+hashOf(value)), 0o666)
	}
}

func (s *Source) filesID(paths []string) (string, error) {
	hashes := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if hashes[i], err = s.Cache.Digest(path); err != nil {
			return "", err
		}
	}
	return strings.Join(hashes, "+"), nil
}

// Fetch finds or downloads the files of some pretrained models, by WeightsName, or names all that it cannot get. Once
// one is missing it downloads no repository, as those are large.
func (s *Source) Fetch(ctx context.Context, models []weights.Model, fault error) (map[string][]string, error) {
	files := map[string][]string{}
	for _, repositories := range []bool{false, true} {
		for _, m := range models {
			name := s.WeightsName(m)
			if _, tried := files[name]; tried || (m.Repo != "") != repositories || repositories && fault != nil {
				continue
			}
			var err error
			files[name], err = s.fetch(ctx, m)
			fault = errors.Join(fault, err)
		}
	}
	return files, fault
}

// fetch gets one model's files, which must be the ones that its pieces were named for.
func (s *Source) fetch(ctx context.Context, m weights.Model) ([]string, error) {
	paths, err := s.Weights.Resolve(ctx, m)
	if err != nil {
		return nil, err
	}
	if planned := s.Facts()[s.WeightsName(m)]; planned != "" {
		id, err := s.filesID(paths)
		if err != nil {
			return nil, err
		}
		if id != planned {
			return nil, fmt.Errorf("%s: these are not the weights of %s that were here before; run again to use them", paths[0], m.Name)
		}
	}
	_, told := s.root().announced.LoadOrStore(m.Name, true)
	if s.Weights.Note != nil && !told {
		s.Weights.Note(fmt.Sprintf("using %s (licence: %s)", m.Name, m.Licence))
	}
	return paths, nil
}

// WeightsFile is one file of a pretrained model, for the record.
type WeightsFile struct {
	Model  string `json:"model"`
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// WeightsFiles lists the files of the pretrained models behind the input. The hash is empty for a file that is absent,
// has no published one, and was never hashed here.
func (in *Input) WeightsFiles() ([]WeightsFile, error) {
	var files []WeightsFile
	for _, m := range in.models(in.Pieces) {
		paths := in.source.Weights.Locate(m)
		for i, file := range m.Files {
			hash := file.SHA256
			if hash == "" {
				var err error
				if hash, err = in.source.sha256Of(m, i, paths[i]); err != nil {
					return nil, err
				}
			}
			files = append(files, WeightsFile{m.Name, file.Name, hash})
		}
	}
	return files, nil
}

// HashWeights starts on what WeightsFiles needs, as the files may be gone by the run. It returns a function that waits.
func (in *Input) HashWeights() (wait func() error) {
	var hashing errgroup.Group
	if in.source.Download { // or else nothing would be noted
		hashing.Go(func() error {
			_, err := in.WeightsFiles()
			return err
		})
	}
	return hashing.Wait
}

// sha256Of hashes a model's ith file once, as it may be of gigabytes.
func (s *Source) sha256Of(m weights.Model, i int, path string) (string, error) {
	name := fmt.Sprintf("sha256\n%s\n%d", s.Facts()[s.WeightsName(m)], i)
	if known := s.recallWeights(name); known != "" || path == "" {
		s.Learn(name, known)
		return known, nil
	}
	sum, err := seal.Hash(sha256.New(), path)
	if err != nil {
		return "", err
	}
	s.learnWeights(name, sum)
	return sum, nil
}

// models lists the pretrained models that some pieces run, each once.
func (in *Input) models(pieces []Piece) []weights.Model {
	var models []weights.Model
	for _, piece := range pieces {
		for _, m := range piece.Weights {
			same := func(other weights.Model) bool { return other.Name == m.Name && other.Path == m.Path }
			if !slices.ContainsFunc(models, same) {
				models = append(models, m)
			}
		}
	}
	return models
}
