package ffmpeg

import (
	"errors"
	"fmt"
	"testing"
)

func TestAnOldFFmpegIsAskedForTheNewOptionOnce(t *testing.T) {
	defer old.Store(false)
	var asked []string
	version4 := func(option string) error {
		if asked = append(asked, option); option == "-fps_mode" {
			return cannotDecode("Unrecognized option 'fps_mode'.") // as 4.4.2 words it
		}
		return nil
	}
	damaged := WithSyncOption(func(option string) error { return cannotDecode(option) })
	err := errors.Join(WithSyncOption(version4), WithSyncOption(version4))
	if err != nil || fmt.Sprint(asked) != "[-fps_mode -vsync -vsync]" || !errors.Is(damaged, ErrDamaged) {
		t.Errorf("asked for %v, with %v; a damaged file gave %v", asked, err, damaged)
	}
}
