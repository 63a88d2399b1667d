package tabular

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxFooterBytes    = 64 << 20 // about 100 bytes for each column of each row group
	maxParquetColumns = 20_000   // the library takes 30 kB for each
)

var errParquetWide = fmt.Errorf("the table has over %d columns, which is the limit for Parquet; save it as CSV",
	maxParquetColumns)

var errParquetSize = fmt.Errorf("the table unpacks to over the limit of %d GiB, of %d GiB in one row group, "+
	"or of %d cells; split it, or drop unused columns", MaxFileBytes>>30, MaxUnpackedBytes>>30, maxCells)

func checkFooter(file io.ReaderAt, size int64) error {
	var end [8]byte
	if _, err := file.ReadAt(end[:], size-8); err != nil || string(end[4:]) != "PAR1" {
		return damaged("it has no end, or comes through a pipe")
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if length > size-8 {
		return damaged("its footer is longer than the file")
	}
	if length > maxFooterBytes {
		return fmt.Errorf("the file's list of columns and row groups is over the limit of %d MiB; "+
			"write it with fewer row groups", maxFooterBytes>>20)
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, size-8-length); err != nil {
		return err
	}
	var described struct {
		Schema []struct{} `thrift:"2,required"` // the root, and then each column
	}
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), footer, &described); err != nil {
		return damaged(err)
	}
	if len(described.Schema)-1 > maxParquetColumns {
		return errParquetWide
	}
	return nil
}

func checkShape(rows, columns int64) error {
	switch {
	case rows > MaxRows:
		return errRows
	case columns > MaxColumns:
		return errColumns
	case rows*columns > maxCells:
		return errParquetSize
	}
	return nil
}

// checkPages refuses a file that would take much time or memory. Like the library, it goes by the pages' headers.
func checkPages(file *parquet.File) error {
	if err := checkShape(file.NumRows(), int64(len(file.Schema().Columns()))); err != nil {
		return err
	}
	var all pageSizes
	content := bufio.NewReaderSize(nil, 256)
	for _, group := range file.Metadata().RowGroups {
		before := all.bytes
		for i := range group.Columns {
			if err := all.addChunk(file, &group.Columns[i].MetaData, content); err != nil {
				return damaged(err)
			}
			if all.bytes > MaxFileBytes || all.bytes-before > MaxUnpackedBytes || all.values > maxCells {
				return errParquetSize
			}
		}
	}
	return nil
}

type pageSizes struct{ bytes, values, packed int64 }

func (s *pageSizes) addChunk(file *parquet.File, chunk *format.ColumnMetaData, content *bufio.Reader) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	s.packed += chunk.TotalCompressedSize
	if chunk.TotalCompressedSize < 0 || s.packed > file.Size() {
		return errors.New("its columns are longer than the file")
	}
	for end := start + chunk.TotalCompressedSize; start < end; {
		section := io.NewSectionReader(file, start, end-start)
		content.Reset(section)
		var page format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(content)).Decode(&page); err != nil {
			return err
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		start += read - int64(content.Buffered()) + int64(page.CompressedPageSize)
		if page.CompressedPageSize < 0 || start > end {
			return errors.New("a page is longer than its column")
		}
		values := max(0, page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues)
		s.values += int64(values)
		values = max(values, page.DictionaryPageHeader.V.NumValues)
		s.bytes += max(int64(page.UncompressedPageSize), 4*int64(values))
	}
	return nil
}
