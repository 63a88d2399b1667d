package encoders

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/testenv"
)

// aligned requires a cosine of 0.9999 in every row, and the same length.
func aligned(t *testing.T, what string, got, want Tensor) {
	t.Helper()
	if !slices.Equal(got.Shape, want.Shape) {
		t.Fatalf("%s: shape %v, want %v", what, got.Shape, want.Shape)
	}
	width, least := want.Shape[len(want.Shape)-1], 1.0
	for start := 0; start < len(want.Data); start += width {
		a, b, product := got.Data[start:][:width], want.Data[start:][:width], 0.0
		for i := range a {
			product += float64(a[i]) * float64(b[i])
		}
		least = min(least, product/device.Norm(a)/device.Norm(b))
	}
	off := device.Difference(got.Data, want.Data, 0)
	t.Logf("%s: least cosine %.9f, off by %.2g of its length", what, least, off)
	if !(least >= 0.9999) || off > 1e-3 {
		t.Errorf("%s differs from transformers", what)
	}
}

func awkwardTexts() []string {
	texts := []string{
		"", "Příliš žluťoučký kůň, déjà vu à São Paulo.", "我喜欢在周末和朋友们一起爬山，你呢？", "Hi!",
		"مرحبا بالعالم नमस्ते 한국어 \u1112\u1161\u11ab", "ΟΔΥΣΣΕΥΣ İstanbul Straße Я не знаю, что́ сказать",
		"de\u0301ja\u0300 vu\u00a0… ﬁne ① ＡＢＣ ｶﾞ ™", "  two\tspaces \r\n and\u200b more  ", "👩‍👩‍👧 ☃ \U000F0000\U000F0001 x\x07y",
		"a <s> b</s> [SEP]c", "I'm sure they'd've   paid $3.50—it's 100%\n\nfine\u2028“so”", strings.Repeat("a", 101),
		"ภาษาไทยไม่มีการเว้นวรรคระหว่างคำในประโยคเดียวกันเลย", "週末は友達と山に登るのが好きです。", strings.Repeat("far too long ", 300),
	}
	random, characters := rand.New(rand.NewPCG(1, 2)), []rune(strings.Join(texts[:11], " "))
	for range 300 {
		mixed := make([]rune, 1+random.IntN(30))
		for i := range mixed {
			mixed[i] = characters[random.IntN(len(characters))]
		}
		texts = append(texts, string(mixed))
	}
	return texts
}

func TestTextFamiliesMatchTransformers(t *testing.T) {
	testenv.Named(t, "TRAITFOLD_TEST_HUB", "1, to allow downloads from Hugging Face")
	texts := awkwardTexts()
	encoded := []int{0, 1, 2, 4, len(texts), len(texts) + 1}
	models := map[string][]int{
		"sentence-transformers/all-MiniLM-L6-v2": encoded, weights.MultilingualMiniLM.Repo: encoded, weights.XLMRoBERTa.Repo: encoded,
		"FacebookAI/roberta-base": nil, "google-bert/bert-base-multilingual-cased": nil, // only their tokenizers
	}
	request := must(json.Marshal(map[string]any{"Texts": texts, "Models": models}))
	dir, read := oracleIn(t, "families.py", "texts", request, testenv.File(t, "data/first-impressions"))
	var want struct {
		Texts []string
		IDs   map[string][][]int
	}
	if err := readJSON(filepath.Join(dir, "tokens.json"), &want); err != nil || len(want.Texts) != len(texts)+10000 {
		t.Fatalf("%d texts, %v", len(want.Texts), err)
	}
	for name, encoded := range models {
		m := weights.MultilingualMiniLM.Instead(name, dir)
		var cutter *tokenizer
		if encoded == nil {
			m.Files = m.Files[2:]
			cutter = must(openTokenizer(fromHub(t, m)[0]))
		} else {
			paths := fromHub(t, m)
			net := must(CPU.OpenText(paths[0], paths[1], paths[2]))
			means := Tensor{Shape: []int{len(encoded), net.words.Shape[1]}}
			for _, i := range encoded {
				for _, x := range must(net.Whole(want.Texts[i], MaxTokens, func(float64) error { return nil })) {
					means.Data = append(means.Data, float32(x))
				}
			}
			aligned(t, name, means, read(path.Base(name)))
			agree(t, name, means, read(path.Base(name)), 1e-3)
			cutter = net.tokenizer
			net.Close()
		}
		for i, text := range want.Texts {
			if got := cutter.marked(cutter.split(text)); !slices.Equal(got, want.IDs[name][i]) {
				t.Errorf("%s: %+.80q gives\n%v, want\n%v", name, text, got, want.IDs[name][i])
				break
			}
		}
	}
}

func TestALongTextIsReadWholeInEqualChunks(t *testing.T) {
	net := must(CPU.OpenText(standInXLMR(t)))
	defer net.Close()
	text := strings.Repeat("a ", 30) + strings.Repeat("b ", 31) // of which 36 fit
	ids, cut := net.Tokens(text)
	if len(ids) != 38 || !cut {
		t.Errorf("%d tokens, cut %v", len(ids), cut)
	}
	first, _ := net.Tokens(strings.Repeat("a ", 30))
	second, _ := net.Tokens(strings.Repeat("b ", 31))
	a, b := must(net.Encode(first)).Data, must(net.Encode(second)).Data
	for i, got := range must(net.Whole(text, MaxTokens, func(float64) error { return nil })) {
		if want := float64(32*a[i]+33*b[i]) / 65; math.Abs(got-want) > 1e-6 {
			t.Fatalf("dimension %d is %v, want %v", i, got, want)
		}
	}
}

func TestSoundAndImageFamiliesMatchTransformers(t *testing.T) {
	image, encoder := fromHub(t, weights.DINOv2Small), fromHub(t, weights.WhisperEncoder)
	testenv.Program(t, "ffmpeg")
	var files []string
	for _, name := range []string{"astronaut.png", "jfk.wav", "obama_speech.mp4", "opendbm_subj01_timepoint01.mp4", "fsdd_0_jackson_0.wav"} {
		files = append(files, testenv.File(t, "data/media/"+name))
	}
	dir, read := oracleIn(t, "families.py", "media", nil, files...)

	dino := must(CPU.OpenDINOv2(image[0], image[1], 224))
	aligned(t, "DINOv2", must(dino.Encode(read("pixels"))), read("dinov2"))
	dino.Close()
	for name, paths := range map[string][]string{
		"whisper0": encoder, "wav2vec2": fromHub(t, weights.WhisperEncoder.Instead("facebook/wav2vec2-base-960h", dir)),
	} {
		net := must(CPU.OpenSpeech(paths[0], paths[1], paths[2]))
		sound := read("sound0").Data
		if name == "wav2vec2" { // over two of its stretches
			sound = sound[:3*SampleRate]
		}
		aligned(t, name, must(net.Encode(sound)), read(name))
		net.Close()
	}

	var want []string
	if err := readJSON(filepath.Join(dir, "words.json"), &want); err != nil {
		t.Fatal(err)
	}
	paths := fromHub(t, weights.WhisperTranscriber)
	whisper := must(CPU.OpenTranscriber(paths[0], paths[1], paths[2], paths[3], "", 1))
	defer whisper.Close()
	if want[0] == want[1] || want[3] == "" {
		t.Fatalf("the oracle's words show neither a language that is given, nor an invention: %q", want)
	}
	want[3] = "" // that clip has only the noise of a room
	for i, clip := range []int{0, 0, 1, 2, 3} {
		whisper.given = must(whisper.marks.language(map[int]string{1: "es"}[i]))
		transcript := whisper.Start()
		err := transcript.Hear(t.Context(), read(fmt.Sprint("sound", clip)).Data)
		t.Logf("%s (%s): %q", filepath.Base(files[1+clip]), transcript.Detected(), transcript.Text())
		if err != nil || transcript.Text() != want[i] {
			t.Errorf("want %q; %v", want[i], err)
		}
	}
}

func TestSmallFamiliesMatchTransformersOnTheCPUAndAGPU(t *testing.T) {
	width := map[bool]string{true: "64", false: "18"}[testenv.RealGPU()] // see standInXLMR
	dir, read := oracleIn(t, "families.py", "small", nil, width)
	_, _, tokenizer := standInXLMR(t)
	files := func(name string) (weights, config, preprocessor string) {
		in := func(file string) string { return filepath.Join(dir, name, file) }
		return in("model.safetensors"), in("config.json"), in("preprocessor_config.json")
	}
	defer func(usual bool) { onGraphs = usual }(onGraphs)
	for way, d := range []Device{CPU, CPU, gpu} {
		onGraphs = way > 0
		run := func(name string, test func(t *testing.T, weightsPath, config string) Tensor) {
			t.Run([]string{"eager/", "graph/", "gpu/"}[way]+name, func(t *testing.T) {
				weightsPath, config, _ := files(name)
				aligned(t, name, test(t, weightsPath, config), read(name))
			})
		}
		if d == gpu {
			testenv.UseGPU(t)
			t.Setenv(graph.FusionEnv, fmt.Sprint(testenv.RealGPU())) // the simulator lacks an instruction of fused attention
		}
		for _, family := range weights.TextFamilies {
			run(family, func(_ *testing.T, weightsPath, config string) Tensor {
				net := must(d.OpenText(weightsPath, config, tokenizer))
				defer net.Close()
				return must(net.Encode([]int{0, 7, 30, 12, 2}))
			})
		}
		run("dinov2", func(_ *testing.T, weightsPath, config string) Tensor {
			net := must(d.OpenDINOv2(weightsPath, config, 21))
			defer net.Close()
			return must(net.Encode(read("pixels")))
		})
		for _, name := range []string{"group", "layer"} { // wav2vec2's two kinds of norm
			run(name, func(*testing.T, string, string) Tensor {
				net := must(d.OpenSpeech(files(name)))
				defer net.Close()
				return must(net.Encode(read("sound").Data))
			})
		}
		run("whisper", func(t *testing.T, weightsPath, config string) Tensor {
			a := must(weights.ReadArchitecture(config, weights.Whisper))
			encoder, decoder := must(d.openWhisper(weightsPath, a)), must(openDecoder(weightsPath, a))
			defer encoder.Close()
			defer decoder.net.close()
			s := decoder.start(must(encoder.hear(read("sound").Data)))
			var scores []float32
			for _, s.token = range []int{3, 9, 27, 9} {
				if err := decoder.step([]*decoding{s}, func(_ int, next []float32) { scores = slices.Clone(next) }); err != nil {
					t.Fatal(err)
				}
			}
			aligned(t, "the fourth token's scores", Tensor{Shape: []int{len(scores)}, Data: scores}, read("scores"))
			return must(encoder.Encode(read("sound").Data))
		})
	}
}

func TestALoopIsCutToOneRoundAndPlainRepetitionIsKept(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		words := random.Perm(60)
		lead, round := words[:random.IntN(20)], words[20:][:1+random.IntN(40)]
		tokens, again := slices.Clone(lead), 0
		for i := 0; again == 0; i++ {
			tokens = append(tokens, round[i%len(round)])
			again = repeated(tokens)
		}
		if len(tokens)-len(lead) != max(4*len(round), 32) || len(tokens)-again != len(lead)+len(round) {
			t.Fatalf("after %d tokens, rounds of %d stop at %d, less %d", len(lead), len(round), len(tokens), again)
		}
	}
}

func TestATokenizerOfAnotherKindIsRefused(t *testing.T) {
	_, _, standIn := standInXLMR(t)
	for _, content := range []string{
		`{"pre_tokenizer": {"type": "Metaspace"}, "model": {"type": "BPE", "vocab": {"a": 0}, "merges": ["a a"]}}`,
		strings.Replace(string(must(os.ReadFile(standIn))), "post_processor", "other", 1),
	} {
		if _, err := openTokenizer(write(t, "tokenizer.json", []byte(content))); !strings.Contains(fmt.Sprint(err), "name other weights") {
			t.Errorf("got %v for %s", err, content)
		}
	}
}
