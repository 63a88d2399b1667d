package weights

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALargeFileThatOncePassedIsStillCheckedWhole(t *testing.T) {
	r, path, content := Resolver{Cache: t.TempDir()}, filepath.Join(t.TempDir(), "weights"), make([]byte, large)
	sum := checksum(fmt.Sprintf("%x", sha256.Sum256(content)))
	for round, last := range []byte{1, 0, 0, 1, 1, 0} {
		content[large-1] = last
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		err := r.check(sum, path)
		if last == 0 && err != nil || last == 1 && !strings.Contains(fmt.Sprint(err), "not "+string(sum)) {
			t.Errorf("round %d, with a last byte of %d: %v", round, last, err)
		}
		if recorded := exists(filepath.Join(r.Cache, ".checked", string(sum))); recorded != (round > 0) {
			t.Errorf("round %d: recorded is %v", round, recorded)
		}
	}
}
