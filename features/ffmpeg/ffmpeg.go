// Package ffmpeg streams what the ffmpeg program decodes from a local file.
package ffmpeg

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

// old says that ffmpeg has turned out not to know -fps_mode.
var old atomic.Bool

// WithSyncOption calls run with the option that says whether frames may be repeated or dropped to keep a rate. No one
// name serves every ffmpeg: -fps_mode came with 5.1, and 9 has no -vsync.
func WithSyncOption(run func(option string) error) error {
	if !old.Load() {
		if err := run("-fps_mode"); err == nil || !strings.Contains(err.Error(), "Unrecognized option 'fps_mode'") {
			return err
		}
		old.Store(true)
	}
	return run("-vsync")
}

// Stream is the output of a running ffmpeg. Its errors leave naming the file to the caller.
type Stream struct {
	ctx    context.Context
	cmd    *exec.Cmd
	input  string
	stdout *os.File
	end    error // set once the process has been waited for

	shown     chan string // what a showinfo filter logs of each frame; closed at the end of the log
	complaint string      // the log's first error, to be read once shown is closed
}

// Start decodes the file at path on one thread, with ffmpeg's options for its input and its output. The path is always
// read as a local file, whatever characters it holds, and a damaged file is an error rather than a shorter recording.
func Start(ctx context.Context, path string, input, output []string) (*Stream, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	s := &Stream{ctx: ctx, input: "file:" + path, shown: make(chan string, 256)}
	s.cmd = exec.CommandContext(ctx, "ffmpeg", slices.Concat(
		[]string{"-nostdin", "-nostats", "-hide_banner", "-v", "level+info", "-xerror"},
		[]string{"-filter_threads", "1", "-threads", "1"},
		input, []string{"-protocol_whitelist", "file", "-i", s.input}, output, []string{"-avioflags", "direct", "pipe:1"})...)
	s.cmd.Env = append(os.Environ(), "AV_LOG_FORCE_NOCOLOR=1")
	log, err := s.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	var theirs *os.File
	if s.stdout, theirs, err = conduit(); err != nil {
		return nil, err
	}
	defer theirs.Close()
	s.cmd.Stdout = theirs
	if err := start(s.cmd); err != nil {
		s.stdout.Close()
		return nil, err
	}
	go s.readLog(bufio.NewReader(log))
	return s, nil
}

// conduit is a pipe that holds a whole frame, where the system allows that much. Through an ordinary one, ffmpeg and
// its reader would take turns fifty times a frame.
func conduit() (read, write *os.File, err error) {
	syscall.ForkLock.RLock() // so that no other child inherits an end
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot connect to ffmpeg: %w", err)
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
	}
	_ = syscall.SetsockoptInt(ends[1], syscall.SOL_SOCKET, syscall.SO_SNDBUF, 2<<20) // only a wish
	_ = syscall.SetNonblock(ends[0], true)                                           // or Go hands on a thread's work at each wait
	return os.NewFile(uintptr(ends[0]), "ffmpeg"), os.NewFile(uintptr(ends[1]), "ffmpeg"), nil
}

// ErrNotInstalled ends the error of a recording that could not be decoded for want of ffmpeg or ffprobe.
var ErrNotInstalled = errors.New("install ffmpeg and put it on PATH")

func start(cmd *exec.Cmd) error {
	err := cmd.Start()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("decoding it needs the %s program; %w", cmd.Args[0], ErrNotInstalled)
	}
	return err
}

var (
	frameLine = regexp.MustCompile(`^\[Parsed_showinfo[^\]]*\] \[info\] n:`)
	errorLine = regexp.MustCompile(`^(?:\[[^\]]*\] )*\[(?:error|fatal|panic)\] (.*)`)
)

func (s *Stream) readLog(log *bufio.Reader) {
	defer close(s.shown)
	for {
		line, err := log.ReadString('\n')
		if frameLine.MatchString(line) {
			s.shown <- line
		} else if match := errorLine.FindStringSubmatch(line); match != nil && s.complaint == "" {
			s.complaint = strings.TrimSpace(strings.ReplaceAll(match[1], s.input+": ", ""))
		}
		if err != nil {
			return
		}
	}
}

// Shown waits for what a showinfo filter says of the next frame, before that is read. It ends as Read does.
func (s *Stream) Shown() (string, error) {
	line, more := <-s.shown
	if !more {
		return "", s.wait()
	}
	return line, nil
}

// Read returns io.EOF only if ffmpeg succeeded, and otherwise what it complained of.
func (s *Stream) Read(p []byte) (int, error) {
	if s.end != nil {
		return 0, s.end
	}
	n, err := s.stdout.Read(p)
	if errors.Is(err, io.EOF) {
		err = s.wait()
	}
	return n, err
}

// Close ends ffmpeg if it is still running.
func (s *Stream) Close() error {
	if s.end == nil {
		_ = s.cmd.Process.Kill() // it may have just finished
		_ = s.wait()
	}
	return nil
}

func (s *Stream) wait() error {
	if s.end != nil {
		return s.end
	}
	for range s.shown { // to the end of the log
	}
	s.end = io.EOF
	defer s.stdout.Close()
	if err := s.cmd.Wait(); err != nil {
		s.end = cmp.Or(s.ctx.Err(), cannotDecode(cmp.Or(s.complaint, err.Error())))
	}
	return s.end
}

// ErrDamaged means that ffmpeg gave up on a file.
var ErrDamaged = errors.New("ffmpeg cannot decode it")

func cannotDecode(cause string) error { return fmt.Errorf("%w (%s); %s", ErrDamaged, cause, CheckIt) }
