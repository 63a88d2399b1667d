package weights

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"
	"github.com/zeebo/xxh3"

	"github.com/traitfold/traitfold/internal/seal"
)

// checksum is a file's SHA-256 in hexadecimal, or the SHA-1 that Git gives it, by which Hugging Face knows small
// files. It is empty where none is known.
type checksum string

var checksumForm = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// asChecksum returns text if it is a checksum, or else none.
func asChecksum(text string) checksum { return checksum(checksumForm.FindString(text)) }

// check compares a file with the checksum, if there is one.
func (c checksum) check(path string) error {
	if c == "" {
		return nil
	}
	sum, name := sha256.New(), "sha256"
	if len(c) == 2*sha1.Size {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		sum, name = sha1.New(), "Git hash"
		fmt.Fprintf(sum, "blob %d\x00", info.Size())
	}
	got, err := hashFile(sum, path)
	if err == nil && got != c {
		return fmt.Errorf("its %s is %s, not %s", name, got, c)
	}
	return err
}

// large is the size from which a file's check is worth a record.
const large = 16 << 20

// check is checksum.check, made quick for a large file. Once one has passed, the cache records its XXH3 beside the
// checksum. Later checks read every byte again, but take that hash, which is several times as fast.
func (r Resolver) check(c checksum, path string) error {
	info, errStat := os.Stat(path)
	cache, errCache := r.cacheFolder(Model{})
	if errStat != nil || errCache != nil || info.Size() < large || len(c) != 2*sha256.Size {
		return c.check(path)
	}
	record := filepath.Join(cache, ".checked", string(c))
	if recorded, err := os.ReadFile(record); err == nil {
		if got, err := hashFile(xxh3.New(), path); err == nil && got == checksum(recorded) {
			return nil
		}
	}
	quick := xxh3.New()
	got, err := hashFile(alongside{sha256.New(), quick}, path)
	if err != nil || got != c {
		return cmp.Or(err, fmt.Errorf("its sha256 is %s, not %s", got, c))
	}
	if os.MkdirAll(filepath.Dir(record), 0o777) == nil { // a read-only cache does without
		_ = renameio.WriteFile(record, fmt.Appendf(nil, "%x", quick.Sum(nil)), 0o666)
	}
	return nil
}

// alongside is a hash that feeds another the same bytes.
type alongside struct {
	hash.Hash
	other hash.Hash
}

func (a alongside) Write(p []byte) (int, error) { return io.MultiWriter(a.Hash, a.other).Write(p) }

func hashFile(sum hash.Hash, path string) (checksum, error) {
	text, err := seal.Hash(sum, path)
	return checksum(text), err
}
