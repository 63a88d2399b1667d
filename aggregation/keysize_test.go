package aggregation

import (
	"fmt"
	"strings"
	"testing"
)

func TestAKeyFileWithTooManyEntriesIsRefused(t *testing.T) {
	text := []byte("base: tipi\nanswers:\n")
	for i := range 2001 {
		text = fmt.Appendf(text, "  word%d: 1\n", i)
	}
	if _, err := ParseKey("key.yaml", text); !strings.HasPrefix(fmt.Sprint(err), "key.yaml:3: 2001 entries are over") {
		t.Error(err)
	}
}

func TestAKeyFileThatIsNotUTF8IsRefusedWithItsLine(t *testing.T) {
	_, err := ParseKey("key.yaml", []byte("base: tipi\nanswers:\n  v\xf6llig: 1\n"))
	if !strings.HasPrefix(fmt.Sprint(err), "key.yaml:3: this is not UTF-8 text") {
		t.Error(err)
	}
}
