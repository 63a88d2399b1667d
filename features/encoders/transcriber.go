package encoders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/gomlx/go-huggingface/tokenizers/hftokenizer"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// Transcriber is Whisper, taking the likeliest token at each step.
type Transcriber struct {
	encoder *whisper
	decoder *decoder
	pieces  *hftokenizer.Tokenizer
	marks   generation
	crew    *crew
	given   int // the token of the language that was asked for, or 0
}

// generation is the tokens that steer Whisper, from generation_config.json.
type generation struct {
	Start        int            `json:"decoder_start_token_id"`
	End          int            `json:"eos_token_id"`
	NoTimes      int            `json:"no_timestamps_token_id"`
	Languages    map[string]int `json:"lang_to_id"` // by names such as <|en|>; empty if it knows only English
	Tasks        map[string]int `json:"task_to_id"`
	Barred       []int          `json:"suppress_tokens"`
	BarredAtOnce []int          `json:"begin_suppress_tokens"`
}

// OpenTranscriber reads a Whisper's model.safetensors, config.json, tokenizer.json and generation_config.json. The
// language is a code such as de, or empty to detect it. However many recordings it hears at once, it takes only so many
// threads.
func (d Device) OpenTranscriber(
	weightsPath, configPath, tokenizerPath, generationPath, language string, threads int,
) (*Transcriber, error) {
	a, err := weights.ReadArchitecture(configPath, weights.Whisper)
	if err != nil {
		return nil, err
	}
	t := &Transcriber{}
	if err := readJSON(generationPath, &t.marks); err != nil {
		return nil, err
	}
	if t.given, err = t.marks.language(language); err != nil {
		return nil, fmt.Errorf("%s: %w", generationPath, err)
	}
	if t.pieces, err = openPieces(tokenizerPath); err != nil {
		return nil, fmt.Errorf("%s: %v", tokenizerPath, err) //nolint:errorlint // its errors carry stack traces
	}
	if t.decoder, err = openDecoder(weightsPath, a); err != nil {
		return nil, err
	}
	if t.encoder, err = d.openWhisper(weightsPath, a); err != nil {
		t.decoder.net.close()
		return nil, err
	}
	t.crew = startCrew(t.decoder, threads)
	if !t.marks.fit(t.decoder.words.Shape[0]) {
		t.Close()
		return nil, fmt.Errorf("%s: its tokens are missing, or not those of the weights; get the file again", generationPath)
	}
	return t, nil
}

func openPieces(path string) (*hftokenizer.Tokenizer, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, _, err := parseTokenizer(content)
	if err != nil {
		return nil, err
	}
	return hftokenizer.NewFromStruct(nil, file)
}

func (g generation) fit(vocabulary int) bool {
	all := slices.Concat([]int{g.Start, g.End, g.NoTimes}, g.Barred, g.BarredAtOnce,
		slices.Collect(maps.Values(g.Languages)), slices.Collect(maps.Values(g.Tasks)))
	return slices.Min(all) >= 0 && slices.Max(all) < vocabulary && g.End < g.NoTimes
}

func (g generation) language(code string) (token int, err error) {
	token = g.Languages["<|"+code+"|>"]
	if token != 0 || code == "" || code == "en" && len(g.Languages) == 0 {
		return token, nil
	}
	known := "en"
	if len(g.Languages) > 0 {
		known = strings.NewReplacer("<|", "", "|>", "").Replace(strings.Join(slices.Sorted(maps.Keys(g.Languages)), " "))
	}
	return 0, fmt.Errorf("this Whisper knows no language %q; use one of: %s", code, known)
}

// Window is the most samples that a Transcript hears at once.
func (t *Transcriber) Window() int { return t.encoder.Window() }

// Close frees the networks' memory.
func (t *Transcriber) Close() {
	t.crew.stop()
	t.encoder.Close()
	t.decoder.net.close()
}

// Transcript is what has been heard of one recording so far. No window sees the words of those before it, which is
// how a loop or an invention would spread.
type Transcript struct {
	Looped bool // whether a stretch that went round in circles was cut short
	// Encoded, if not nil, is shown what Speech.Encode would make of each stretch of sound that is heard.
	Encoded func(frames Tensor)

	by    *Transcriber
	parts []string
	votes map[string]float64 // each language's probability, summed over the windows with speech
}

// Start begins a recording.
func (t *Transcriber) Start() *Transcript { return &Transcript{by: t, votes: map[string]float64{}} }

// Text returns the words, which are empty if nobody spoke.
func (t *Transcript) Text() string { return strings.Join(t.parts, " ") }

// Detected returns the code of the language that was detected, or "".
func (t *Transcript) Detected() string { return strings.Trim(winner(t.votes), "<|>") }

// Hear adds the words of the next window. If Whisper loops on it, it hears each half alone.
func (t *Transcript) Hear(ctx context.Context, sound []float32) error {
	const shortest = 8 * SampleRate // that is worth cutting in two
	if silent(sound) {
		return nil
	}
	g, err := t.guess(ctx, sound)
	switch {
	case err != nil || g.invented(sound):
		return err
	case g.looped && len(sound) >= shortest:
		cut := Quietest(sound, len(sound)/3, 2*len(sound)/3)
		if err := t.Hear(ctx, sound[:cut]); err != nil {
			return err
		}
		return t.Hear(ctx, sound[cut:])
	}
	t.Looped, t.votes = t.Looped || g.looped, g.votes
	words := slices.DeleteFunc(g.tokens, func(token int) bool { return token >= t.by.marks.End })
	if text := strings.TrimSpace(strings.ToValidUTF8(t.by.pieces.Decode(words), "\uFFFD")); text != "" {
		t.parts = append(t.parts, text)
	}
	return nil
}

// guess is what Whisper makes of one window.
type guess struct {
	tokens     []int
	looped     bool
	noSpeech   float64            // its probability that nobody speaks
	confidence float64            // the mean log probability of the tokens
	votes      map[string]float64 // the transcript's, with this window's added
}

// invented reports whether the words are what Whisper writes for noise: a short stock phrase, a loop, or something that
// it is unsure of, where it doubts that anyone speaks or the loudness never changes.
func (g guess) invented(sound []float32) bool {
	return (len(g.tokens) <= 8 || g.looped || g.confidence < -1) && (g.noSpeech > 0.6 || steady(sound))
}

func (t *Transcript) guess(ctx context.Context, sound []float32) (guess, error) {
	w := &writer{Transcriber: t.by, guess: guess{votes: maps.Clone(t.votes)}}
	err := t.by.crew.decode(ctx, t.by.marks.Start, w.follow, func() (Tensor, error) {
		hidden, err := t.by.encoder.hear(sound)
		if err == nil && t.Encoded != nil {
			frames, width := whisperFrames(sound), hidden.Shape[1]
			t.Encoded(Tensor{Shape: []int{frames, width}, Data: hidden.Data[:frames*width]})
		}
		return hidden, err
	})
	return w.guess, err
}

// writer makes a guess, a token at a time.
type writer struct {
	*Transcriber
	guess
	prompt []int   // what is left of it
	sum    float64 // of the tokens' log probabilities
}

// follow takes the scores that follow so many tokens. It returns the prompt's next token, or else the likeliest, until
// the end or until the tokens loop or fill the decoder.
func (w *writer) follow(read int, scores []float32) (token int, more bool) {
	if read == 1 {
		w.begin(scores)
	}
	if len(w.prompt) > 0 {
		token, w.prompt = w.prompt[0], w.prompt[1:]
		return token, true
	}
	barred := w.marks.Barred
	if w.tokens == nil {
		barred = slices.Concat(barred, w.marks.BarredAtOnce)
	}
	for _, token := range barred {
		scores[token] = -math.MaxFloat32
	}
	best := likeliest(scores)
	w.sum -= math.Log(float64(cpu.Exponentiate(scores, 1)))
	w.confidence = w.sum / float64(len(w.tokens)+1)
	if best == w.marks.End {
		return 0, false
	}
	w.tokens = append(w.tokens, best)
	if again := repeated(w.tokens); again > 0 || read == w.decoder.Tokens {
		w.tokens, w.looped = w.tokens[:len(w.tokens)-again], true
	}
	return best, !w.looped
}

// begin reads from the first scores whether anyone speaks, and in which language.
func (w *writer) begin(scores []float32) {
	marks := w.marks
	total := cpu.Exponentiate(scores, 1)
	w.noSpeech = float64(scores[marks.NoTimes-1] / total)
	w.prompt = []int{marks.NoTimes}
	if len(marks.Languages) == 0 {
		return
	}
	for name, token := range marks.Languages {
		if w.given == 0 {
			w.votes[name] += float64(scores[token] / total)
		}
	}
	w.prompt = []int{cmp.Or(w.given, marks.Languages[winner(w.votes)]), marks.Tasks["transcribe"], marks.NoTimes}
}

// repeated returns how many of the last tokens only say again what came just before, if that is more often and for
// longer than people do. Otherwise it returns 0.
func repeated(tokens []int) int {
	const times, length = 4, 32
	for period := 1; period*times <= len(tokens); period++ {
		again := 0
		for i := len(tokens) - 1; i >= period && tokens[i] == tokens[i-period]; i-- {
			again++
		}
		if again+period >= max(times*period, length) {
			return again
		}
	}
	return 0
}

func winner(votes map[string]float64) (best string) {
	for _, name := range slices.Sorted(maps.Keys(votes)) {
		if best == "" || votes[name] > votes[best] {
			best = name
		}
	}
	return best
}

// likeliest returns the place of the highest score.
func likeliest(scores []float32) (best int) {
	top := scores[0]
	for i, score := range scores {
		if score > top {
			best, top = i, score
		}
	}
	return best
}

// moment is the samples over which loudness is judged.
const moment = SampleRate / 10

// powers returns the power of each moment of a sound, in rising order.
func powers(sound []float32) (all []float64) {
	for part := range slices.Chunk(sound, moment) {
		all = append(all, power(part))
	}
	slices.Sort(all)
	return all
}

// silent reports whether no moment of a sound is louder than 70 dB below full scale.
func silent(sound []float32) bool { return slices.Max(powers(sound)) <= 1e-7 }

// steady reports whether no moment of a sound is 6 dB louder than its quieter ones, as syllables are.
func steady(sound []float32) bool {
	all := powers(sound)
	return slices.Max(all) < 4*all[len(all)/4]
}

// Quietest returns the middle of the quietest moment between two samples: where a cut is least likely to split a word.
func Quietest(sound []float32, from, to int) int {
	best, least := to, math.Inf(1)
	for start := from; start+2*moment <= to; start += moment / 2 {
		if p := power(sound[start : start+2*moment]); p <= least {
			best, least = start+moment, p
		}
	}
	return best
}

func power(sound []float32) float64 {
	_, variance := runMoments(sound, 1, 1)
	return variance[0]
}
