// Package figures draws a few kinds of chart with gonum/plot, as SVG and PDF. A figure is made of small panels of
// fixed size, so that a page can wrap them to any width without shrinking their text.
package figures

import (
	"io"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Panel is a drawing of a fixed size.
type Panel struct {
	Title         string // also what a screen reader says
	Width, Height vg.Length
	draw          func(draw.Canvas)
}

// Figure is a key, and rows of panels that each wrap where they are too long.
type Figure struct {
	Key  []Panel
	Rows [][]Panel
}

// The width of an exported figure, which is that of two columns in most journals, and the space between panels.
const (
	fullWidth = 7 * vg.Inch
	gap       = 6
	half      = 248 // the width of a panel of which two fit in a row
	third     = 163
)

// Write writes the figure as one drawing in a format, "svg" or "pdf", above any footnotes.
func (f Figure) Write(w io.Writer, format string, footnotes ...string) error {
	rows := append([][]Panel{f.Key}, f.Rows...)
	for _, footnote := range footnotes {
		rows = append(rows, []Panel{Words(footnote)})
	}
	if format == "pdf" {
		return tile(rows).writePDF(w)
	}
	_, err := io.WriteString(w, tile(rows).SVG())
	return err
}

// EvenRows breaks panels of one width into as few rows as fit, of like lengths: six as three and three, not five and one.
func EvenRows(panels []Panel) [][]Panel {
	if len(panels) == 0 {
		return nil
	}
	fit := max(1, int((fullWidth+gap)/(panels[0].Width+gap)))
	rows := (len(panels) + fit - 1) / fit
	return slices.Collect(slices.Chunk(panels, (len(panels)+rows-1)/rows))
}

// tile lays rows of panels out from the top left, as one panel.
func tile(rows [][]Panel) Panel {
	var all Panel
	var panels []Panel
	var corners []vg.Point // top left, with y downwards
	for _, row := range rows {
		at := vg.Point{Y: all.Height}
		for _, p := range row {
			if at.X > 0 && at.X+p.Width > fullWidth {
				at = vg.Point{Y: all.Height}
			}
			panels = append(panels, p)
			corners = append(corners, at)
			all.Width, all.Height = max(all.Width, at.X+p.Width), max(all.Height, at.Y+p.Height+gap)
			at.X += p.Width + gap
		}
	}
	all.Width, all.Height = all.Width+2*gap, all.Height+gap
	all.draw = func(c draw.Canvas) {
		fill(c, paper, c.Rectangle)
		for i, p := range panels {
			c.Push()
			c.Translate(vg.Point{X: gap + corners[i].X, Y: all.Height - gap - corners[i].Y - p.Height})
			p.draw(draw.NewCanvas(c.Canvas, p.Width, p.Height))
			c.Pop()
		}
	}
	return all
}
