// Package npy reads and writes NumPy's .npy files of float32, the form of every cached feature.
package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unsafe"
)

const magic, alignment = "\x93NUMPY\x01\x00", 64

// Array is a tensor in row-major order.
type Array struct {
	Shape []int
	Data  []float32
}

// Write writes the array in version 1 of the format.
func (a Array) Write(w io.Writer) error {
	var shape strings.Builder
	for _, n := range a.Shape {
		fmt.Fprintf(&shape, "%d,", n)
	}
	if !holds(a.Shape, len(a.Data)) {
		return fmt.Errorf("%d values do not fill the shape %v", len(a.Data), a.Shape)
	}
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", &shape)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"

	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)); err != nil {
		return err
	}
	_, err := w.Write(Bytes(a.Data))
	return err
}

var headerForm = regexp.MustCompile(`^\{'descr': '<f4', 'fortran_order': False, 'shape': \(((?:\d{1,9},? ?)*)\), \} *\n`)

// Read reads a file of little-endian float32 in row-major order, as Write and numpy.save make them.
func Read(path string) (Array, error) { return new(Reader).Read(path) }

// Reader reads files into memory that it uses again, for a loop that reads thousands.
type Reader struct{ memory []float32 }

// Bytes returns the memory of some numbers. Every processor that we build for is little-endian, as the files are.
func Bytes(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

func (r *Reader) load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if words := int(info.Size()+3) / 4; words > len(r.memory) {
		r.memory = make([]float32, words)
	}
	content := Bytes(r.memory)[:info.Size()]
	if _, err := io.ReadFull(file, content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

// Read is the package's Read, but the array lasts only until the next call.
func (r *Reader) Read(path string) (Array, error) {
	file, err := r.load(path)
	if err != nil {
		return Array{}, err
	}
	header := headerForm.FindSubmatch(file[min(len(file), len(magic)+2):])
	if header == nil || !bytes.HasPrefix(file, []byte(magic)) || (len(magic)+2+len(header[0]))%4 != 0 {
		return Array{}, fmt.Errorf("%s: not an .npy file of float32 in C order", path)
	}
	var shape []int
	for size := range strings.FieldsSeq(strings.ReplaceAll(string(header[1]), ",", " ")) {
		n, _ := strconv.Atoi(size) // headerForm lets only digits through
		shape = append(shape, n)
	}
	body := file[len(magic)+2+len(header[0]):]
	if len(body)%4 != 0 || !holds(shape, len(body)/4) {
		return Array{}, fmt.Errorf("%s: its %d bytes do not fill the shape %v; delete its folder and run again", path, len(body), shape)
	}
	start, end := (len(file)-len(body))/4, len(file)/4
	return Array{Shape: shape, Data: r.memory[start:end:end]}, nil
}

func holds(shape []int, values int) bool {
	size := 1.0 // which cannot wrap around, as an integer would
	for _, n := range shape {
		size *= float64(n)
	}
	return size == float64(values)
}
