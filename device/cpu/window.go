package cpu

// Window is the square that a convolution or a pooling moves over an image, which is padded on each side.
type Window struct{ Side, Stride, Pad, Dilation int }

// Result is how many places the window takes along a side of so many pixels.
func (w Window) Result(pixels int) int {
	return (pixels + 2*w.Pad - w.Dilation*(w.Side-1) - 1 + w.Stride) / w.Stride
}

// Halving is the window of 2x2 pooling.
var Halving = Window{Side: 2, Stride: 2, Dilation: 1}
