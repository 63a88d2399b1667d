package tabular

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A parquetColumn makes one cell of each row, or one for each element of a list of numbers.
type parquetColumn struct {
	name  string
	leaf  int
	text  func(parquet.Value) string
	list  bool
	width int
	index *pandasRange // in place of a leaf
}

// pandasRange is an index that counts, which pandas stores as its ends alone.
type pandasRange struct {
	Name        string
	Start, Step int64
}

func (c parquetColumn) appendNames(names []string) []string {
	if !c.list {
		return append(names, c.name)
	}
	for i := range c.width {
		names = append(names, c.name+"_"+strconv.Itoa(i))
	}
	return names
}

func (c parquetColumn) appendCells(cells []string, row [][]parquet.Value, number int64) []string {
	if c.index != nil {
		return append(cells, strconv.FormatInt(c.index.Start+number*c.index.Step, 10))
	}
	values := row[c.leaf]
	for i := range c.width {
		switch {
		case len(values) == 1 && values[0].IsNull():
			cells = append(cells, "")
		case len(values) != c.width:
			cells = append(cells, fmt.Sprintf("(a list of %d)", len(values)))
		case values[i].IsNull():
			cells = append(cells, "")
		default:
			cells = append(cells, c.text(values[i]))
		}
	}
	return cells
}

func parquetColumns(file *parquet.File) []parquetColumn {
	var columns []parquetColumn
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		kind := leaf.Node.Type().Kind()
		c := parquetColumn{name: strings.Join(path, "."), leaf: leaf.ColumnIndex, text: textOf(leaf.Node.Type()), width: 1}
		switch {
		case leaf.MaxRepetitionLevel == 0:
		case leaf.MaxRepetitionLevel == 1 && len(path) <= 3 && kind != parquet.ByteArray:
			c.name, c.list = path[0], true
		default:
			c.text = func(parquet.Value) string { return "(a list)" }
		}
		columns = append(columns, c)
	}
	described, _ := file.Lookup("pandas")
	return asInPandas(columns, described)
}

// asInPandas applies what pandas notes in a file: which columns are the index, and which are durations.
func asInPandas(columns []parquetColumn, described string) []parquetColumn {
	var frame struct {
		Index   []json.RawMessage `json:"index_columns"`
		Columns []struct {
			Field string `json:"field_name"`
			Type  string `json:"numpy_type"`
		}
	}
	if json.Unmarshal([]byte(described), &frame) != nil {
		return columns
	}
	perSecond := map[string]float64{}
	for _, c := range frame.Columns {
		perSecond[c.Field] = durationUnits[c.Type]
	}
	for i, c := range columns {
		if units := perSecond[c.name]; units > 0 {
			columns[i].text = func(v parquet.Value) string { return floatText(float64(v.Int64())/units, 64) }
		}
	}
	var index []parquetColumn
	for _, entry := range frame.Index[:min(len(frame.Index), 100)] {
		var counted pandasRange
		if json.Unmarshal(entry, &counted) == nil && counted.Name != "" {
			index = append(index, parquetColumn{name: counted.Name, index: &counted, width: 1})
		}
		var name string
		if json.Unmarshal(entry, &name) != nil {
			continue
		}
		if i := slices.IndexFunc(columns, func(c parquetColumn) bool { return c.name == name }); i >= 0 {
			if strings.HasPrefix(name, "__index_level_") {
				columns[i].name = ""
			}
			index = append(index, columns[i])
			columns = slices.Delete(columns, i, i+1)
		}
	}
	return append(index, columns...)
}

var durationUnits = map[string]float64{
	"timedelta64[s]": 1, "timedelta64[ms]": 1e3, "timedelta64[us]": 1e6, "timedelta64[ns]": 1e9,
}

// textOf returns how to write a type's values. Dates and times are text, so that none passes for a measurement.
func textOf(t parquet.Type) func(parquet.Value) string {
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		return func(v parquet.Value) string { return decimalText(v, logical.Scale) }
	case *format.Float16Type:
		return func(v parquet.Value) string { return floatText(half(binary.LittleEndian.Uint16(v.ByteArray())), 64) }
	case *format.DateType:
		return func(v parquet.Value) string { return time.Unix(86400*int64(v.Int32()), 0).UTC().Format(time.DateOnly) }
	case *format.TimestampType:
		return timeText(logical.Unit, "2006-01-02 15:04:05.999999999")
	case *format.TimeType:
		return timeText(logical.Unit, "15:04:05.999999999")
	case *format.UUIDType:
		return func(v parquet.Value) string {
			b := v.ByteArray()
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		}
		if !logical.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		}
	}
	return plainText
}

func plainText(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.FormatBool(v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.FormatInt(whole(v), 10)
	case parquet.Float:
		return floatText(float64(v.Float()), 32)
	case parquet.Double:
		return floatText(v.Double(), 64)
	case parquet.Int96:
		return "(a time)"
	}
	if !utf8.Valid(v.ByteArray()) {
		return "0x" + hex.EncodeToString(v.ByteArray()[:min(len(v.ByteArray()), 32)])
	}
	return string(v.ByteArray())
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// floatText writes a whole number without an exponent, as it may be an id.
func floatText(x float64, bits int) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e18 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, bits)
}

// half decodes a 16-bit float: a sign, 5 bits of exponent and 10 of fraction.
func half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	if bits>>15 == 1 {
		return -x
	}
	return x
}

// decimalText writes a whole number, which may be bytes in two's complement, divided by 10^scale.
func decimalText(v parquet.Value, scale int32) string {
	n := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		n.SetInt64(whole(v))
	} else {
		b := v.ByteArray()
		if len(b) > 32 {
			return "(a long decimal)"
		}
		n.SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	if scale == 0 {
		return n.String()
	}
	return fmt.Sprintf("%se%d", n, -scale)
}

func timeText(unit format.TimeUnit, layout string) func(parquet.Value) string {
	at := func(n int64) time.Time { return time.Unix(0, n) }
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		at = time.UnixMilli
	case *format.MicroSeconds:
		at = time.UnixMicro
	}
	return func(v parquet.Value) string { return at(whole(v)).UTC().Format(layout) }
}
