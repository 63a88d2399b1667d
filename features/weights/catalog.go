// Package weights finds pretrained models by name, and reads their files: .pth, .safetensors and .onnx.
package weights

import (
	"path/filepath"
	"slices"
	"strings"
)

// Model names the files of a pretrained model.
type Model struct {
	Name       string // as results show it
	Licence    string
	Files      []Source
	Bytes      int64  // about how large they are; 0 if that is not known
	Repo       string // the Hugging Face repository that holds the files, if one does
	Revision   string
	Path       string   // a user's own file or folder, looked at before any other place
	Substitute bool     // not the model that the paper uses
	Families   []string // those that its config.json may name; nil for a model without one
	Role       string   // tells apart two models of one repository that need different files of it
}

// Source is one file of a model.
type Source struct {
	Name   string
	URL    string // empty for a file of a repository
	SHA256 string // empty where the maker gives none
}

// The models of MFLF-GSL.
var (
	UltraFace = Model{Name: "UltraFace", Licence: "MIT", Bytes: 1.1e6, Files: []Source{{
		Name: "version-RFB-320_simplified.onnx",
		URL: "https://raw.githubusercontent.com/Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB/" +
			"dffdddda9794a50607cba8f318507a28c1c27cab/models/onnx/version-RFB-320_simplified.onnx",
		SHA256: "faf6740b495e8b9508e6fda11e8c0368bbdde01143e8f0a3e511d0892c4d794e",
	}}}
	PFLD = Model{Name: "PFLD", Licence: "Apache-2.0", Bytes: 2.8e6, Files: []Source{{
		Name: "PFLD_GhostOne_112_1_opt_sim.onnx",
		URL: "https://raw.githubusercontent.com/AnthonyF333/PFLD_GhostOne/" +
			"7061b5649ffdb6e7fbb4add2372346264a160343/onnx_models/PFLD_GhostOne_112_1_opt_sim.onnx",
		SHA256: "74d1a83932af79c2689d9371b21f32d014552f089985f076e832e89cb18f41e8",
	}}}
	Places365 = Model{Name: "ResNet18 (Places365)", Licence: "CC BY", Bytes: 46e6, Files: []Source{{
		Name:   "resnet18_places365.pth.tar",
		URL:    "http://places2.csail.mit.edu/models_places365/resnet18_places365.pth.tar",
		SHA256: "2f4759217d470da2b803f8f66cd4488a066406b555a5fb95ee9a4663f9f05588",
	}}}
	VGGFace = Model{Name: "VGGFace", Licence: "non-commercial research only", Bytes: 580e6, Files: []Source{{
		Name: "vgg_face_dag.pth",
		URL:  "https://www.robots.ox.ac.uk/~albanie/models/pytorch-mcn/vgg_face_dag.pth",
	}}}
	VGGish = Model{Name: "VGGish", Licence: "Apache-2.0", Bytes: 290e6, Files: []Source{{
		Name:   "vggish-10086976.pth",
		URL:    "https://github.com/harritaylor/torchvggish/releases/download/v0.1/vggish-10086976.pth",
		SHA256: "10086976245803799d9194e9a73d9b6c1549c71d1b80106f5cade5608a561f4b",
	}}}
	XLMRoBERTa = Model{
		Name: "XLM-RoBERTa", Licence: "MIT", Bytes: 1.1e9,
		Repo: "FacebookAI/xlm-roberta-base", Revision: "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", Families: TextFamilies,
		Files: []Source{
			{Name: repoWeights, SHA256: "6fd4797bc397c3b8b55d6bb5740366b57e6a3ce91c04c77f22aafc0c128e6feb"},
			{Name: repoConfig, SHA256: "d66ed8cd4f2a93b358c245e50736fa389ed4f35c0bae7aad0b32abb20c62b579"},
			{Name: "tokenizer.json", SHA256: "a898ea75433890f6610f4e470b8ebeb0c21dce5c8dd61f892eb09eb5919d2e2c"},
		},
	}
)

// The defaults of the inputs text, speech, transcript and frames.
var (
	MultilingualMiniLM = Model{
		Name: "multilingual MiniLM", Licence: "Apache-2.0", Bytes: 480e6, Families: TextFamilies,
		Repo: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", Revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
		Files: []Source{
			{Name: repoWeights, SHA256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"},
			{Name: repoConfig, SHA256: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"},
			{Name: "tokenizer.json", SHA256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"},
		},
	}
	WhisperEncoder = whisperBase("speech", SpeechFamilies,
		Source{Name: "preprocessor_config.json", SHA256: "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666"},
	)
	WhisperTranscriber = whisperBase("transcript", []string{Whisper},
		Source{Name: "tokenizer.json", SHA256: "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566"},
		Source{Name: "generation_config.json", SHA256: "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4"},
	)
	DINOv2Small = Model{
		Name: "DINOv2 small", Licence: "Apache-2.0", Bytes: 88e6, Families: []string{DINOv2},
		Repo: "facebook/dinov2-small", Revision: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
		Files: []Source{
			{Name: repoWeights, SHA256: "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
			{Name: repoConfig, SHA256: "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"},
		},
	}
)

func whisperBase(role string, families []string, more ...Source) Model {
	return Model{
		Name: "Whisper base", Licence: "Apache-2.0", Bytes: 290e6, Role: role, Families: families,
		Repo: "openai/whisper-base", Revision: "e37978b90ca9030d5170a5c07aadb050351a65bb",
		Files: append([]Source{
			{Name: repoWeights, SHA256: "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"},
			{Name: repoConfig, SHA256: "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"},
		}, more...),
	}
}

// The files that hold the weights and describe the network, in a Hugging Face repository or a folder laid out like one.
const (
	repoWeights = "model.safetensors"
	repoConfig  = "config.json"
)

// Instead returns the model that a user names in m's place: a file, a folder or a Hugging Face repository.
// A relative path counts from dir. An empty name, or that of m's own repository, gives m.
func (m Model) Instead(name, dir string) Model {
	if name == "" || name == m.Repo {
		return m
	}
	other := Model{Name: name, Licence: "not known to traitfold", Path: name, Substitute: true, Families: m.Families, Role: m.Role}
	if !filepath.IsAbs(name) {
		other.Path = filepath.Join(dir, name)
	}
	extensions := []string{".pth", ".pt", ".tar", ".bin", ".safetensors", ".onnx"}
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
		other.Name = filepath.Base(name)
		other.Files = []Source{{Name: other.Name}}
		other.Path = filepath.Dir(other.Path)
	} else {
		other.Files = []Source{{Name: repoWeights}}
		if filepath.IsLocal(name) && strings.Count(name, "/") == 1 && name == filepath.Clean(name) {
			other.Repo, other.Revision = name, "main"
		} else {
			other.Name = filepath.Base(name)
		}
	}
	for _, file := range m.Files[1:] { // what a model needs beside its weights lies beside them
		other.Files = append(other.Files, Source{Name: file.Name})
	}
	return other
}
