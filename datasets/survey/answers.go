package survey

import (
	"iter"
	"math"
)

// answers holds rows of item answers in a byte each, so that a million respondents take 60 MB.
type answers struct {
	width  int
	codes  []uint8
	others map[int]float64 // by place in codes: the answers that are not small whole numbers
}

const (
	codeOther   = 254
	codeMissing = 255
)

var codeValues = func() (values [256]float64) {
	for code := range values {
		values[code] = float64(code)
	}
	values[codeMissing] = math.NaN()
	return values
}()

func (a *answers) add(row []float64) {
	start := len(a.codes)
	a.codes = append(a.codes, make([]uint8, len(row))...)
	codes := a.codes[start:]
	for i, x := range row {
		switch code := uint8(int(x)); {
		case codeValues[code] == x && code != codeOther:
			codes[i] = code
		case math.IsNaN(x):
			codes[i] = codeMissing
		default:
			codes[i], a.others[start+i] = codeOther, x
		}
	}
}

func (a *answers) len() int { return len(a.codes) / a.width }

// rows yields every step-th row from first up to end, in one slice that it fills anew.
func (a *answers) rows(first, end, step int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		row := make([]float64, a.width)
		for start := first * a.width; start < end*a.width; start += step * a.width {
			for i, code := range a.codes[start : start+a.width] {
				if row[i] = codeValues[code]; code == codeOther {
					row[i] = a.others[start+i]
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}
