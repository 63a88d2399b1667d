package mflf

import (
	"fmt"
	"math"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/models/nn"
)

// The sizes of the Geo two-stream.
const (
	patchWidth  = 16 // between the two convolutions on a patch
	localWidth  = 32 // d₂
	graphWidth  = 32 // d₁
	shapeWidth  = 128
	spatialSide = 7 // of the spatial attention's kernel
)

var appearanceWidths = []int{16, 32, 64}

// geoShapes lists Geo's inputs beside its landmarks: the still, the top row and left column of each landmark's patch,
// and the face graph.
func geoShapes(points int) [][]int {
	return [][]int{{faces.StillSide, faces.StillSide, 3}, {points, 2}, {points, points}}
}

// readGeo fills in what geoShapes lists.
func readGeo(stills *npy.Reader, path string, landmarks []float32, inputs [][]float32) error {
	still, err := stills.Read(path)
	if err != nil {
		return err
	}
	if len(still.Data) != len(inputs[0]) {
		return fmt.Errorf("%s: shape %v is not that of a still", path, still.Shape)
	}
	pixels := inputs[0][:len(still.Data)]
	for i, value := range still.Data {
		pixels[i] = (value - 0.5) * 4
	}
	corner := func(share float32) float32 { // a patch is moved in where it would overhang the still
		return float32(min(max(math.Round(float64(share)*faces.StillSide)-nn.PatchSide/2, 0), faces.StillSide-nn.PatchSide))
	}
	var points []faces.Point
	for xy := range slices.Chunk(landmarks, 2) {
		inputs[1][2*len(points)], inputs[1][2*len(points)+1] = corner(xy[1]), corner(xy[0])
		points = append(points, faces.Point{X: float64(xy[0]), Y: float64(xy[1])})
	}
	normalisedAdjacency(inputs[2], len(points), faces.Edges(points))
	return nil
}

// normalisedAdjacency sets a, which is zero, to D^-1/2 A D^-1/2 for an undirected graph with self-loops added.
func normalisedAdjacency(a []float32, points int, edges [][2]int) {
	degree := make([]float64, points)
	for i := range points {
		edges = append(edges, [2]int{i, i})
	}
	for _, e := range edges {
		for _, to := range [][2]int{e, {e[1], e[0]}} {
			if a[to[0]*points+to[1]] == 0 {
				a[to[0]*points+to[1]] = 1
				degree[to[0]]++
			}
		}
	}
	for _, e := range edges {
		weight := float32(1 / math.Sqrt(degree[e[0]]*degree[e[1]]))
		a[e[0]*points+e[1]], a[e[1]*points+e[0]] = weight, weight
	}
}

// geo is the two-stream network: the face's appearance, joined with its geometry and the patches on its landmarks.
func geo(s nn.Scope, landmarks, still, corners, adjacency *Node) *Node {
	batch, tuned := landmarks.Shape().Dim(0), s.Tuned()
	joined := Concatenate([]*Node{ // F = [F_geo, F_local], [batch, P, d₁ + d₂]
		graphConvolutions(s.In("graph"), Reshape(landmarks, batch, -1, 2), adjacency),
		nn.PatchCNNs(tuned.In("local"), still, corners, patchWidth, localWidth),
	}, 2)
	shape := nn.ReLU(dense(s.In("shape"), Reshape(joined, batch, -1), shapeWidth))
	return Concatenate([]*Node{appearance(tuned.In("appearance"), still), shape}, 1)
}

// graphConvolutions is the GCN's two layers, on h [batch, P, 2].
func graphConvolutions(s nn.Scope, h, adjacency *Node) *Node {
	for layer := range 2 {
		h = nn.ReLU(nn.Project(s.In("layer%d", layer+1), Einsum("bij,bjc->bic", adjacency, h), graphWidth)) // H' = σ(D^-½ A D^-½ H W)
	}
	return h
}

// appearance is three blocks on the still at half its size, and then the mean over the pixels: [batch, 64].
func appearance(s nn.Scope, still *Node) *Node {
	x := nn.Shrink(s, still)
	for block, width := range appearanceWidths {
		at := s.In("block%d", block+1)
		x = nn.SpatialAttention(at.In("attention"), nn.PooledConvolution(at, x, width), spatialSide)
	}
	return Squeeze(s.Unpack(InsertAxes(ReduceMean(x, 1, 2), 1), still.Shape().Dim(0)), 1)
}
