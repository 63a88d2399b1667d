// Package subsets cuts the two real studies with text down, so that they take minutes and not hours.
package subsets

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	persuasionPeople = 600
	impressionsIDs   = 400
)

// Encoder is the line of an experiment file that gives the studies their text input.
const Encoder = "inputs: {text: {kind: text, weights: sentence-transformers/all-MiniLM-L6-v2}}"

// Persuasion writes whole chats into dir, until they have enough people. data is the folder of all the studies.
func Persuasion(data, dir string) error {
	const participant, session = 1, 3
	tables, err := read(filepath.Join(data, "persuasion"), "samples.csv", "participants.csv")
	if err != nil {
		return err
	}
	samples, participants := tables[0], tables[1]
	chats, people := map[string]bool{}, map[string]bool{}
	for _, chat := range shuffled(samples, session) {
		chats[chat] = len(people) < persuasionPeople
		for _, row := range samples {
			if row[session] == chat && chats[chat] {
				people[row[participant]] = true
			}
		}
	}
	return errors.Join(
		write(dir, "samples.csv", only(samples, session, chats)),
		write(dir, "participants.csv", only(participants, 0, people)),
	)
}

// Impressions writes the clips of some YouTube ids that have audio features. The labels beside those are left out.
func Impressions(traitfold, data, dir string) error {
	const features = 26
	source, whole := filepath.Join(data, "first-impressions"), filepath.Join(dir, "whole")
	if out, err := exec.Command(traitfold, "import", "first-impressions", source, whole).CombinedOutput(); err != nil {
		return fmt.Errorf("importing %s: %w\n%s", source, err, out)
	}
	parts, errAudio := read(source, "audio_training.csv", "audio_validation.csv")
	tables, errStudy := read(whole, "samples.csv", "participants.csv")
	if err := errors.Join(errAudio, errStudy); err != nil {
		return err
	}
	audio, heard := slices.Concat(parts[0], parts[1][1:]), map[string]bool{}
	for i, row := range audio {
		audio[i], heard[row[0]] = row[:1+features], true
	}
	audio[0][0] = "sample"
	samples, participants := only(tables[0], 0, heard), tables[1]
	people, clips := map[string]bool{}, map[string]bool{}
	for _, id := range shuffled(samples, 1)[:impressionsIDs] {
		people[id] = true
	}
	for _, row := range samples {
		clips[row[0]] = people[row[1]]
	}
	return errors.Join(
		write(dir, "participants.csv", only(participants, 0, people)),
		write(dir, "samples.csv", only(samples, 0, clips)),
		write(dir, "features.csv", only(audio, 0, clips)),
	)
}

func read(dir string, names ...string) (tables [][][]string, err error) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		table, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		tables = append(tables, table)
	}
	return tables, nil
}

func write(dir, name string, table [][]string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(table); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o666)
}

// shuffled returns a column's distinct values, always in the same random order.
func shuffled(table [][]string, column int) (values []string) {
	for _, row := range table[1:] {
		values = append(values, row[column])
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

// only returns the header, and the rows with a wanted cell in a column.
func only(table [][]string, column int, wanted map[string]bool) [][]string {
	rows := slices.DeleteFunc(slices.Clone(table[1:]), func(row []string) bool { return !wanted[row[column]] })
	return slices.Insert(rows, 0, table[0])
}
