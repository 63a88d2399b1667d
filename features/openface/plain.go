package openface

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/tabular"
)

// readPlain is the fast way through a file that is exactly as OpenFace wrote it. Nine columns in ten are landmarks,
// which it counts and never splits. At anything unexpected it gives up, and leaves the file to readTable.
func readPlain(ctx context.Context, file io.Reader, size int64, rows int) (*frames, bool) {
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<17), tabular.MaxRowBytes)
	if size > tabular.MaxFileBytes || !lines.Scan() {
		return nil, false
	}
	names := strings.Split(lines.Text(), ",")
	for i, name := range names {
		name = strings.TrimSpace(name)
		if !isPlainName(name) {
			return nil, false
		}
		names[i] = tabular.Fold(name)
	}
	twice := false
	l := locate(func(name string) int {
		folded := tabular.Fold(name)
		column := slices.Index(names, folded)
		twice = twice || slices.Contains(names[column+1:], folded)
		return column
	})
	if twice || l.lacking() != nil {
		return nil, false
	}
	var steps []step
	next := 0
	for column := range names {
		if field := slices.Index(l.columns, column); field >= 0 {
			steps, next = append(steps, step{column - next, field}), column+1
		}
	}

	var f *frames
	row := slices.Repeat([]float64{math.NaN()}, len(fields))
	for line := 2; line-2 < rows && lines.Scan(); line++ {
		text := lines.Bytes()
		if f == nil { // a failed frame's row may be short, but none has under four bytes a cell
			f = newFrames(l, min(rows, int(size)/max(len(text), 4*len(names))*11/10))
		}
		if !parseRow(text, steps, len(names)-next, row) || f.add(line, row) != nil || line%1024 == 0 && ctx.Err() != nil {
			return nil, false
		}
	}
	return f, f != nil && lines.Err() == nil
}

func isPlainName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

// step passes over some cells, and reads the next one into a field.
type step struct{ skip, field int }

var comma = []byte{','}

// parseRow follows the steps along a line, which must then have exactly rest cells left.
func parseRow(text []byte, steps []step, rest int, row []float64) bool {
	more := true // there is a cell at the start of text
	for _, s := range steps {
		if s.skip > 0 && more {
			text, more = skipCells(text, s.skip)
		}
		if !more {
			return false
		}
		if value, ok := unitCell(text); ok {
			row[s.field], text = value, text[len(" 0.00,"):]
			continue
		}
		value, n := parseCell(text)
		if n == 0 {
			return false
		}
		row[s.field], more = value, n < len(text)
		text = text[min(n+1, len(text)):]
	}
	return !more && rest == 0 || more && bytes.Count(text, comma) == rest-1
}

// skipCells returns what follows the nth comma.
func skipCells(text []byte, n int) ([]byte, bool) {
	for _, stride := range [...]int{1024, 256, 64} {
		for len(text) >= stride {
			commas := bytes.Count(text[:stride], comma)
			if commas >= n {
				break
			}
			text, n = text[stride:], n-commas
		}
	}
	for i, c := range text {
		if c == ',' {
			if n--; n == 0 {
				return text[i+1:], true
			}
		}
	}
	return nil, false
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// hundredths spares most cells a division.
var hundredths = func() (all [1000]float64) {
	for i := range all {
		all[i] = float64(i) / 100
	}
	return all
}()

// unitCell reads a cell of the form " 0.00,", as all 35 action units are written, from one word.
func unitCell(text []byte) (value float64, ok bool) {
	if len(text) < 8 {
		return 0, false
	}
	const form, ones = 0x2c_30_30_2e_30_20, 0x00_01_01_00_01_00 // the last byte first; a 1 for each digit
	digits := binary.LittleEndian.Uint64(text)&(1<<48-1) ^ form
	if (digits|(digits+6*ones))&^(0xf*ones) != 0 {
		return 0, false
	}
	return hundredths[100*(digits>>8&0xf)+10*(digits>>24&0xf)+digits>>32], true
}

// parseCell reads the number before the first comma, and says how long its cell is, or 0 if it is no finite number.
// Up to 15 digits and their power of ten are exact as float64, so one division rounds as strconv does.
func parseCell(text []byte) (float64, int) {
	i := 0
	for i < len(text) && text[i] == ' ' {
		i++
	}
	start, minus := i, 0
	if i < len(text) {
		minus = lists.Count(text[i] == '-')
	}
	i += minus
	var mantissa int64
	first := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + int64(text[i]-'0')
	}
	digits, decimals := i-first, 0
	if i < len(text) && text[i] == '.' {
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + int64(text[i]-'0')
			decimals++
		}
	}
	if digits += decimals; digits > 0 && digits < len(powersOfTen) && (i == len(text) || text[i] == ',') {
		return float64(1-2*minus) * float64(mantissa) / powersOfTen[decimals], i
	}

	cell, _, _ := bytes.Cut(text[start:], comma)
	value, err := strconv.ParseFloat(string(cell), 64)
	if err != nil || bytes.ContainsAny(cell, "xXnN_") { // hexadecimal, nan, inf
		return 0, 0
	}
	return value, start + len(cell)
}
