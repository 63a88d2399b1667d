package train

import (
	"runtime"
	"runtime/metrics"
)

// A large network's weights and activations are most of the heap, and the collector would by itself wait until the
// heap had doubled.
const (
	largeNetwork = 1 << 20  // weights
	mostGarbage  = 16 << 20 // bytes
)

func (t *Trainer) large() bool { return t.graphs.Layout.Size() > largeNetwork }

// limitGarbage collects if the heap has grown by more than a little since the last collection.
func (t *Trainer) limitGarbage() {
	if !t.large() {
		return
	}
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	if heap[0].Value.Uint64() > heap[1].Value.Uint64()+mostGarbage {
		runtime.GC()
	}
}
