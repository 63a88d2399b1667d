package cpu

import "unsafe"

// line is one vector of channels along a row of a Depthwise's result. Steps count floats.
type line struct {
	to, above, level, below unsafe.Pointer
	taps                    [3]unsafe.Pointer // each row of the kernel
	bias                    unsafe.Pointer
	toStep, step, width     int // the width is the input's
	relu                    bool
}
