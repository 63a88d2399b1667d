package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// bench is where the programs and the current row's files are.
type bench struct {
	traitfold, python, peers, data string
	seed, core                     int
	peak                           float64 // one core's operations a second
	cpuTime                        bool
	dir                            string
}

func (b *bench) ours(args ...any) []string { return words(b.traitfold, args) }

func (b *bench) peer(script string, args ...any) []string {
	return words(b.python, append([]any{filepath.Join(b.peers, script)}, args...))
}

func words(program string, args []any) []string {
	command := []string{program}
	for _, arg := range args {
		command = append(command, fmt.Sprint(arg))
	}
	return command
}

func (b *bench) write(name, text string) {
	check(os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o666))
}

// run runs a step that is not timed, and returns what it printed.
func (b *bench) run(command []string) string {
	var stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = b.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(out)
}

type measurement struct {
	seconds float64
	cpu     float64 // user and system time, in seconds
	bytes   int64
}

// measure removes what an earlier run stored, and times a command on some cores, start-up included.
func (b *bench) measure(cores int, fresh, command []string) measurement {
	for _, name := range fresh {
		check(os.RemoveAll(filepath.Join(b.dir, name)))
	}
	syscall.Sync() // so that neither side pays for the other's writes
	var stderr bytes.Buffer
	stdout := must(os.Create(filepath.Join(b.dir, "stdout")))
	defer stdout.Close()
	cmd := exec.Command("taskset", slices.Concat([]string{"--cpu-list", fmt.Sprintf("%d-%d", b.core, b.core+cores-1)}, command)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, stdout, &stderr
	start := time.Now()
	check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var peak int64
	for {
		select {
		case <-time.After(250 * time.Millisecond):
			peak = max(peak, treeMemory(fmt.Sprint(cmd.Process.Pid)))
		case err := <-ended:
			if err != nil {
				log.Fatalf("%s: %v\n%s", command, err, &stderr)
			}
			largest := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * 1024
			took, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			if b.cpuTime {
				took = cpu
			}
			return measurement{took.Seconds(), cpu.Seconds(), max(peak, largest)}
		}
	}
}

// treeMemory is the memory of a process and its descendants, with shared pages counted once.
func treeMemory(pid string) int64 {
	var kilobytes int64
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // a process that has ended uses none
	if _, rest, ok := strings.Cut(string(rollup), "\nPss:"); ok {
		_, _ = fmt.Sscan(rest, &kilobytes)
	}
	total := kilobytes * 1024
	for _, path := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(path)
		for _, child := range strings.Fields(string(children)) {
			if !shareMemory(pid, child) {
				total += treeMemory(child)
			}
		}
	}
	return total
}

// shareMemory reports whether two processes have one address space, as a child has its parent's until it starts a program.
func shareMemory(parent, child string) bool {
	const addressSpace = 1 // KCMP_VM
	order, _, errno := unix.Syscall(unix.SYS_KCMP, uintptr(must(strconv.Atoi(parent))), uintptr(must(strconv.Atoi(child))), addressSpace)
	return errno == 0 && order == 0
}
