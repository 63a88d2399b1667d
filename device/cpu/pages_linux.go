package cpu

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages asks for pages of megabytes. A product that streams its weights otherwise waits on the page tables.
func useHugePages(memory []float32) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), len(memory)*floatBytes)
	firstPage := -uintptr(unsafe.Pointer(&bytes[0])) % uintptr(os.Getpagesize())
	_ = unix.Madvise(bytes[firstPage:], unix.MADV_HUGEPAGE) // only advice
}
