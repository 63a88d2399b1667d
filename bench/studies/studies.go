package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/traitfold/traitfold/bench/subsets"
)

// study is a real study, and how to run it.
type study struct {
	Title, Reads string
	Items        bool // whether it has answers to items
	folder       string
	settings     string   // of the experiment file
	inputs       []string // that the peers read, and our models other than auto
	labels       string   // the file of ready scores
	words        bool     // whether it has transcripts
	gather       func(folder)
}

const tables = "participants: participants.csv, samples: samples.csv"

var studies = []study{
	{
		Title: "Riverside", Reads: "67 self-rated behaviours", Items: true, folder: "riverside", gather: whole,
		settings: "data: {" + tables + ", features: features.csv}", inputs: []string{"table"},
	},
	{
		Title: "Hazumi", Reads: "450 features of voice and face", Items: true, folder: "hazumi", gather: whole,
		settings: "data: {" + tables + ", features: features.csv}", inputs: []string{"table"},
	},
	{
		Title: "REACT-Nao", Reads: "OpenFace output, taken as 60 frames a second", Items: true, folder: "react-nao",
		gather: whole, settings: "data: {" + tables + "}, spectral: {frame_rate: 60}", inputs: []string{"series"},
	},
	{
		Title: "Persuasion", Reads: "Chats; a random subset of the 1,285 people", folder: "persuasion", gather: persuasion,
		settings: "data: {" + tables + "}, " + subsets.Encoder, inputs: []string{"text"}, labels: "participants.csv", words: true,
	},
	{
		Title: "First Impressions", Reads: "Transcripts and 26 audio features; a random subset of the 3,060 YouTube ids",
		folder: "first-impressions", gather: impressions, labels: "samples.csv", words: true,
		settings: "data: {" + tables + ", features: features.csv}, " + subsets.Encoder, inputs: []string{"table", "text"},
	},
}

func whole(f folder) { check(os.CopyFS(f.dir, os.DirFS(filepath.Join(f.data, f.folder)))) }

func persuasion(f folder) { check(subsets.Persuasion(f.data, f.dir)) }

func impressions(f folder) { check(subsets.Impressions(f.traitfold, f.data, f.dir)) }

func join(words []string) string { return strings.Join(words, ", ") }
