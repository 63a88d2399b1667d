package tabular

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the form in which names are compared: lower-case letters and digits alone, so that "Energy Level"
// is energy_level. Two numbers stay apart, so that Q1_11 is not Q11_1.
func Fold(name string) string {
	var folded strings.Builder
	var afterDigit, gap bool
	for _, r := range norm.NFKC.String(name) {
		digit := unicode.IsDigit(r)
		if !digit && !unicode.IsLetter(r) && !unicode.IsMark(r) {
			gap = true
			continue
		}
		if digit && afterDigit && gap {
			folded.WriteByte('_')
		}
		folded.WriteRune(unicode.ToLower(r))
		afterDigit, gap = digit, false
	}
	return folded.String()
}

// Shorten makes users' text fit in a message: one line, at most 60 characters.
func Shorten(text string) string {
	var short strings.Builder
	n := 0
	for _, r := range text {
		if n++; n > 60 {
			return short.String() + "…"
		}
		if unicode.IsControl(r) {
			r = ' '
		}
		short.WriteRune(r)
	}
	return short.String()
}

// trim takes off spaces of every kind, and the invisible characters that come with pasted or joined files.
func trim(cell string) string {
	if n := len(cell); n == 0 || cell[0]-'!' <= '~'-'!' && cell[n-1]-'!' <= '~'-'!' {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || unicode.Is(unicode.Cf, r) })
}

// Plain returns the form in which values are compared: in lower case, with single spaces.
func Plain(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
}
