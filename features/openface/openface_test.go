package openface

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/traitfold/traitfold/datasets/demo"
	"github.com/traitfold/traitfold/internal/fuzztest"
	"github.com/traitfold/traitfold/internal/testenv"
)

// table is a file's cells, header first. The first five columns are frame, face_id, timestamp, confidence, success.
type table [][]string

func synthetic(frames int) table {
	random := rand.New(rand.NewPCG(3, 4))
	var rows table
	for line := range strings.Lines(string(demo.NewPerson(random).OpenFace(random, frames))) {
		rows = append(rows, strings.Split(strings.TrimSpace(strings.Replace(line, "0.03, 0,", "0.98, 1,", 1)), ", "))
	}
	return rows
}

// edit returns a copy in which change has seen each row; row 0 is the header.
func (rows table) edit(change func(i int, row []string) []string) table {
	var edited table
	for i, row := range rows {
		if row = change(i, slices.Clone(row)); row != nil {
			edited = append(edited, row)
		}
	}
	return edited
}

// set returns a copy with a column's cells in rows from to to, inclusive, replaced.
func (rows table) set(column string, from, to int, cell string) table {
	return rows.edit(func(i int, row []string) []string {
		if i >= from && i <= to {
			row[slices.Index(rows[0], column)] = cell
		}
		return row
	})
}

func (rows table) without(column string) table {
	at := slices.Index(rows[0], column)
	return rows.edit(func(_ int, row []string) []string { return slices.Delete(row, at, at+1) })
}

func (rows table) join(separator string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(strings.Join(row, separator) + "\n")
	}
	return text.String()
}

func (rows table) String() string { return rows.join(", ") }

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "face.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, text string, frameRate float64) *Track {
	t.Helper()
	track, err := Read(t.Context(), save(t, text), frameRate)
	if err != nil {
		t.Fatal(err)
	}
	return track
}

func always(float64) bool { return true }

func TestOtherFormsGiveTheSameTrack(t *testing.T) {
	rows := synthetic(50)
	european := strings.ReplaceAll(rows.join(";"), ".", ",")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(rows.join("\t"))
	backwards := slices.Clone(rows)
	slices.Reverse(backwards[1:])
	want := read(t, rows.String(), 0)
	if len(want.Times) != 50 || want.Times[49] != 1.96 || strconv.FormatFloat(want.Channels[43][7], 'f', 1, 64) != rows[8][13] {
		t.Fatalf("the clean file reads as %v", want)
	}
	for name, text := range map[string]string{
		"no spaces":       rows.join(","),
		"CRLF":            strings.ReplaceAll(rows.String(), "\n", "\r\n"),
		"CR":              strings.ReplaceAll(rows.String(), "\n", "\r"),
		"BOM":             "\ufeff" + rows.String(),
		"decimal commas":  "\ufeff" + european,
		"UTF-16":          utf16,
		"upper case":      strings.ToUpper(rows.String()),
		"quotes":          regexp.MustCompile(`[^,\n]+`).ReplaceAllString(rows.join(","), `"$0"`),
		"title and gaps":  "Session 4\n\n" + strings.ReplaceAll(rows.String(), "\n", "\n\n"),
		"rows backwards":  backwards.String(),
		"stuck counter":   rows.set("frame", 1, 50, "0").String(),
		"truth values":    rows.set("success", 1, 50, "True").String(),
		"columns flipped": rows.edit(func(_ int, row []string) []string { slices.Reverse(row); return row }).String(),
		"no face_id":      rows.edit(func(_ int, row []string) []string { return slices.Delete(row, 1, 2) }).String(),
		"pandas index":    "," + strings.ReplaceAll(strings.TrimSpace(rows.String()), "\n", "\n7,"),
		"quoted comma":    rows.set("confidence", 9, 9, `"high, 1"`).String(),
	} {
		if got := read(t, text, 0); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the track differs", name)
		}
	}
	if got := read(t, rows.set("timestamp", 1, 50, "0.000").String(), 25); !reflect.DeepEqual(got, want) {
		t.Error("an image sequence with its rate given: the track differs")
	}
}

func TestFaultsAreNamed(t *testing.T) {
	rows := synthetic(50)
	scaled := func(factor float64) string {
		return rows.edit(func(i int, row []string) []string {
			if i > 0 {
				row[2] = fmt.Sprint(float64(i) * factor)
			}
			return row
		}).String()
	}
	for want, text := range map[string]string{
		"face.csv: the file is empty":                            "",
		"face.csv:1: the file lacks action unit":                 "a,b\n1,2\n",
		"lacks action unit intensities (AU12_r);":                rows.set("AU12_r", 0, 0, "smile").String(),
		"face.csv:1: columns 4 and 14 are both named pose_Tx":    rows.set("confidence", 0, 0, "pose_Tx").String(),
		`face.csv:8: column AU12_r: "03.Jan" is not a finite`:    rows.set("AU12_r", 7, 7, "03.Jan").String(),
		"face.csv:8: column gaze_0_x: OpenFace never gives 1861": rows.set("gaze_0_x", 7, 12, "186120").String(),
		"face.csv:8: column success: it must be 0 or 1":          rows.set("success", 7, 7, "0.5").String(),
		"face.csv:8: column timestamp: the frame has no time":    rows.set("timestamp", 7, 7, "").String(),
		"face.csv:51: the row ends at column 48":                 rows.String()[:len(rows.String())-40] + "\n" + rows[50:].String(),
		"there is no timestamp column; give the true rate":       rows.without("timestamp").String(),
		"face.csv:8: column confidence: it must be from 0":       rows.without("success").set("confidence", 7, 7, "98").String(),
		"give 1000 frames a second, as when":                     scaled(1e-3),
		"face.csv:2: the row goes on to column 105":              strings.ReplaceAll(rows.String(), ".", ","),
		"face.csv:53: the timestamp 0 is also on line 2":         rows.String() + rows.String(),
		"every timestamp is 0, as when":                          rows.set("timestamp", 1, 50, "0.000").String(),
		"lacks a number, as in column AU45_c":                    rows.set("AU45_c", 1, 50, "").String(),
		"give 0.025 frames a second":                             scaled(40),
		"give 10000 frames a second":                             scaled(1e-4),
		"over the limit of 1000000 rows or 6 hours":              rows.set("timestamp", 50, 50, "1e15").String(),
		"face_id 0 (50 frames) or face_id 1 (26 frames)":         append(rows, rows.set("face_id", 1, 50, "1")[1:27]...).String(),
	} {
		if _, err := Read(t.Context(), save(t, text), 0); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestLostFramesLeaveTheTimeAxis(t *testing.T) {
	rows := synthetic(50)
	want := read(t, rows.set("success", 11, 20, "0").String(), 0)
	if len(want.Times) != 40 || want.Times[10] != 0.8 || want.Last != 1.96 {
		t.Fatalf("times: %v", want.Times)
	}
	for name, lost := range map[string]table{
		"wild numbers": rows.set("success", 11, 20, "0").set("pose_Rx", 11, 20, "1e30"),
		"Windows NaN":  rows.set("gaze_0_x", 11, 20, "-nan(ind)"),
		"empty cells":  rows.set("AU45_c", 11, 20, ""),
		"rows deleted": slices.Concat(rows[:11], rows[21:]),
	} {
		got := read(t, lost.String(), 0)
		if !reflect.DeepEqual(got.Channels, want.Channels) || !slices.Equal(got.Times, want.Times) || got.Usable(always) != 0.8 {
			t.Errorf("%s: %g usable, at %v", name, got.Usable(always), got.Times)
		}
	}
	if share := want.Usable(func(time float64) bool { return time < 0.79 }); share != 0.5 {
		t.Errorf("%g of the first 20 frames are usable, want half", share)
	}
}

func TestFilesAsTheyCome(t *testing.T) {
	rows := synthetic(50)
	lost := rows.set("success", 7, 7, "0")
	webm := rows.edit(func(i int, row []string) []string {
		if i > 0 {
			row[2] = fmt.Sprintf("%.3f", float64(i-1)/1000)
		}
		return row
	})
	images := rows.without("timestamp").set("face_id", 0, 0, "face")
	for _, c := range []struct {
		note, text string
		like       table
	}{
		{"no timestamps, so it is timed at 25", rows.without("timestamp").String(), rows},
		{"no timestamps", rows.without("timestamp").without("frame").String(), rows},
		{"no timestamps", slices.Concat(images[:8], images.set("pose_Tx", 7, 7, "9")[7:]).String(), rows},
		{"no timestamps", slices.Concat(images[:8], images[20:]).String(), slices.Concat(rows[:8], rows[20:])},
		{"no timestamps", append(images, images.set("face", 1, 50, "1")[1:9]...).String(), rows},
		{"too fast, so it is timed at 25", webm.String(), rows},
		{"no success column", rows.without("success").set("confidence", 7, 7, "0.725").String(), lost},
		{"neither success nor", rows.without("success").without("confidence").set("pose_Tz", 7, 7, "0").String(), lost},
		{"count as lost", rows.set("pose_Rx", 7, 7, "1e30").String(), lost},
		{"last row is cut short", rows.String()[:len(rows.String())-40], rows[:50]},
		{"last row is cut short", rows.String() + "5", rows},
	} {
		got, want := read(t, c.text, 25), read(t, c.like.String(), 0)
		if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], c.note) {
			t.Errorf("the notes are %q, want %s", got.Notes, c.note)
		}
		got.Notes, got.OtherFaces, want.CutShort = nil, false, c.note == "last row is cut short"
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the track differs, at %v", c.note, got.Times)
		}
		agree(t, []byte(c.text))
	}
	if !reflect.DeepEqual(read(t, rows.String(), 60), read(t, rows.String(), 0)) {
		t.Error("the given rate overrode sound timestamps")
	}
	twoFaces := slices.Clone(images.without("face"))
	for i := 50; i > 0; i-- {
		twoFaces = slices.Insert(twoFaces, i, twoFaces[i])
	}
	for name, text := range map[string]string{"two faces": twoFaces.String(), "two recordings": images.String() + images.String()} {
		if _, err := Read(t.Context(), save(t, text), 25); !strings.Contains(fmt.Sprint(err), "frame 1 is also on line 2") {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, separator := range []string{", ", ";"} {
		if !StartsTooFast(t.Context(), save(t, webm.join(separator))) || StartsTooFast(t.Context(), save(t, rows.join(separator))) {
			t.Errorf("with %q, the top of the file does not tell a WebM's timing", separator)
		}
	}
}

func TestAPasserByIsLeftOut(t *testing.T) {
	rows := synthetic(50)
	stranger := rows.set("pose_Tx", 1, 50, "500.0")[1:26]
	got := read(t, slices.Concat(rows[:1], stranger, rows.set("face_id", 1, 50, "1")[1:]).String(), 0)
	if want := read(t, rows.String(), 0); !got.OtherFaces || got.Usable(always) != 1 || !reflect.DeepEqual(got.Channels, want.Channels) {
		t.Errorf("other faces: %v; usable: %g; pose_Tx: %v", got.OtherFaces, got.Usable(always), got.Channels[43])
	}
}

func TestDerivedGazeAnglesAreOpenFacesOwn(t *testing.T) {
	file, err := os.ReadFile(testenv.File(t, "data/openface/facsvatar_demo.csv"))
	if err != nil {
		t.Fatal(err)
	}
	theirs, ours := read(t, string(file), 0), read(t, strings.ReplaceAll(string(file), "gaze_angle", "unread"), 0)
	for _, c := range []int{41, 42} {
		if !slices.EqualFunc(ours.Channels[c], theirs.Channels[c], func(a, b float64) bool { return a != b && math.Abs(a-b) < 6e-4 }) {
			t.Errorf("%s differs by more than its rounding", fields[firstChannel+c])
		}
	}
}

// agree fails if the fast reader takes a file and the table reader makes something else of it.
func agree(t *testing.T, file []byte) (fast bool) {
	t.Helper()
	path := save(t, string(file))
	plain, fast := readPlain(t.Context(), bytes.NewReader(file), int64(len(file)), allRows)
	general, err := readTable(t.Context(), path, allRows)
	if fast && err == nil {
		plain.memory = general.memory // where the channels lie is no part of what was read
	}
	if fast && (err != nil || fmt.Sprint(plain) != fmt.Sprint(general)) {
		t.Fatalf("the readers differ: %v\n%v\n%v", err, plain, general)
	}
	if err == nil {
		if track, err := general.track(path, 25); err == nil && !(track.Usable(always) <= 1 && slices.IsSorted(track.Times)) {
			t.Fatalf("usable: %g; times: %v", track.Usable(always), track.Times)
		}
	}
	return fast
}

func TestRealFilesTakeTheFastPath(t *testing.T) {
	for _, name := range []string{"facsvatar_demo.csv", "opendbm_subj01_timepoint01.csv", "timo1.openface"} {
		if file, err := os.ReadFile(testenv.File(t, "data/openface/"+name)); err != nil || !agree(t, file) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNumbersParseAsStrconvDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`\d\.\d\d|-?\d{1,9}(\.\d{0,12})?(e-?\d\d)?`).Draw(t, "cell")
		want, _ := strconv.ParseFloat(cell, 64)
		if got, n := parseCell([]byte(" " + cell + ", 1")); math.Float64bits(got) != math.Float64bits(want) || n != len(cell)+1 {
			t.Fatalf("got %v in %d bytes, want %v", got, n, want)
		}
	})
}

func TestOnlyAnActionUnitIsReadAsOne(t *testing.T) {
	form := regexp.MustCompile(`^ (\d\.\d\d),`)
	for place := range 8 {
		for c := range 256 {
			text := []byte(" 4.07, 1")
			text[place] = byte(c)
			got, ok := unitCell(text)
			match := form.FindSubmatch(text)
			if ok != (match != nil) || ok && strconv.FormatFloat(got, 'f', 2, 64) != string(match[1]) {
				t.Fatalf("%q gave %v, %v", text, got, ok)
			}
		}
	}
}

func FuzzReadersAgree(f *testing.F) {
	rows := synthetic(12)
	bare := rows.without("timestamp").without("success")
	sound := [][]byte{[]byte(rows.String()), []byte(rows.join(",")), []byte(bare.join(","))}
	fuzztest.Run(f, 150, sound, func(t *testing.T, file []byte) error {
		agree(t, file)
		_, err := Read(t.Context(), save(t, string(file)), 25)
		return err
	})
}
