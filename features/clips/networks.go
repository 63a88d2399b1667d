package clips

import (
	"cmp"
	"errors"
	"image"
	"slices"
	"sync"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/encoders"
)

// networks is the pretrained networks that have been loaded.
type networks struct {
	detector *faces.Detector
	marker   *faces.Marker
	scene    *encoders.ResNet
	face     *encoders.VGGFace
	audio    *encoders.VGGish
	text     *encoders.Text

	loaded    []interface{ Close() }
	preparing sync.WaitGroup
	cores     chan struct{} // holds one for each that is busy
}

func (n *networks) takeCore() (release func()) {
	n.cores <- struct{}{}
	return func() { <-n.cores }
}

// load opens the networks that some parameters stand for.
func (x *extractor) load(params []string, tools features.Tools) (*networks, error) {
	n := &networks{cores: make(chan struct{}, max(1, tools.Workers))}
	device := cmp.Or(encoders.Device(tools.Device), encoders.CPU)
	var errs []error
	for _, param := range slices.Compact(slices.Sorted(slices.Values(params))) {
		files := tools.Weights[x.source.WeightsName(x.config.Models[param])]
		errs = append(errs, n.open(param, files, x.config.Frozen, device))
	}
	if err := errors.Join(append(errs, n.try())...); err != nil {
		n.close()
		return nil, err
	}
	n.preparing.Go(func() { // while the first video is decoded
		if n.scene != nil {
			n.scene.Prepare(imageSide)
		}
		if n.face != nil {
			n.face.Prepare(imageSide)
		}
	})
	return n, nil
}

func (n *networks) open(param string, paths []string, frozen int, device encoders.Device) (err error) {
	var opened interface{ Close() }
	switch param {
	case DetectorParam:
		n.detector, err = faces.OpenDetector(paths[0])
		opened = n.detector
	case LandmarkParam:
		n.marker, err = faces.OpenMarker(paths[0])
		opened = n.marker
	case SceneParam:
		n.scene, err = device.OpenResNet(paths[0])
		opened = n.scene
	case FaceParam:
		n.face, err = device.OpenVGGFace(paths[0], frozen)
		opened = n.face
	case AudioParam:
		n.audio, err = device.OpenVGGish(paths[0])
		opened = n.audio
	case TextParam:
		n.text, err = device.OpenText(paths[0], paths[1], paths[2])
		opened = n.text
	}
	if err == nil {
		n.loaded = append(n.loaded, opened)
	}
	return err
}

// try runs once each network that opening it does not check, so that weights of another kind stop the work before
// any video is decoded.
func (n *networks) try() error {
	blank := image.NewRGBA(image.Rect(0, 0, imageSide, imageSide))
	errs := make([]error, len(n.loaded))
	var tries sync.WaitGroup
	for i, network := range n.loaded {
		tries.Go(func() {
			switch net := network.(type) {
			case *faces.Detector:
				_, errs[i] = net.Detect(blank)
			case *faces.Marker:
				_, errs[i] = net.Mark(blank, frames.Box{X1: imageSide, Y1: imageSide})
			case *encoders.Text:
				_, errs[i] = net.Encode([]int{0})
			}
		})
	}
	tries.Wait()
	return errors.Join(errs...)
}

func (n *networks) close() {
	n.preparing.Wait()
	for _, network := range n.loaded {
		network.Close()
	}
}
