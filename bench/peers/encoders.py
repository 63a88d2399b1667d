"""The inputs text, speech, frames and transcript, with traitfold's default models.

Usage: encoders.py INPUT SAMPLES.csv MODELS WEIGHTS OUT.csv [--workers N] [--torch]

MODELS is what encoders_models.py wrote, and WEIGHTS holds UltraFace. ONNX Runtime runs the networks, on one
thread for each worker; --torch takes PyTorch, which is slower. Unlike traitfold, it reads only the first 30 s
of a recording, takes each frame's surest face, does not guard against Whisper's loops, and hashes nothing.
"""

import argparse
import csv
import json
import wave
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import clips
import numpy as np
import onnxruntime
from PIL import Image, ImageOps
from tokenizers import Tokenizer

BATCH_TOKENS = 512  # of texts
BATCH_WINDOWS = 6  # in Whisper's decoder
RATE, WINDOW = 16000, 480000

Network = Callable[..., list[np.ndarray]]


class Encoders:
    def __init__(self, models: Path, weights: Path, workers: int, torch: bool = False) -> None:
        self.models, self.weights, self.workers, self.torch = models, weights, workers, torch
        self.pool = ThreadPoolExecutor(workers)

    def network(self, name: str) -> Network:
        if self.torch:
            import encoders_models

            return encoders_models.Network(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        session = onnxruntime.InferenceSession(self.models / f"{name}.onnx", options)
        names = [x.name for x in session.get_inputs()]
        return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))

    def text(self, texts: list[str]) -> list[np.ndarray]:
        """Texts of one length go together, so that nothing is padded."""
        opening = self.pool.submit(self.network, "text")
        tokenizer = Tokenizer.from_file(str(self.models / "text.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(512)
        ids, by_length = [e.ids for e in tokenizer.encode_batch_fast(texts)], defaultdict(list)
        for i, own in enumerate(ids):
            by_length[len(own)].append(i)
        batches = [
            group[first : first + BATCH_TOKENS // length]
            for length, group in sorted(by_length.items(), reverse=True)
            for first in range(0, len(group), BATCH_TOKENS // length)
        ]
        net = opening.result()
        rows: dict[int, np.ndarray] = {}
        means = self.pool.map(lambda batch: net(np.array([ids[i] for i in batch]))[0], batches)
        for batch, mean in zip(batches, means, strict=True):
            rows.update(zip(batch, mean, strict=True))
        return [rows[i] for i in range(len(texts))]

    def frames(self, videos: list[str]) -> list[np.ndarray]:
        """Images go one at a time, which is faster than in batches."""
        net = self.network("frames")
        detector = clips.Network(self.weights / "version-RFB-320_simplified.onnx")

        def watch(path: str) -> np.ndarray:
            faces = []
            for frame in clips.frames(path):
                frame = padded(frame)
                score, centre, half = clips.surest_face(detector, frame)
                if score > 0.7:
                    face = clips.pixels(
                        frame.crop((*(centre - 1.2 * half), *(centre + 1.2 * half))), 224, 224
                    )
                    faces.append(clips.planes((face / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]))
            return np.mean([net(face.astype(np.float32, order="C"))[0][0] for face in faces], 0)

        return list(self.pool.map(watch, videos))

    def hearing(self) -> Callable[[str], tuple[np.ndarray, np.ndarray]]:
        """Returns a function from a recording to the encoder's output, and its mean over the sound."""
        net = self.network("speech")
        filters = np.float32(json.loads((self.models / "preprocessor.json").read_text())["mel_filters"])
        taper: np.ndarray = np.hanning(401)[:-1].astype(np.float32)

        def hear(path: str) -> tuple[np.ndarray, np.ndarray]:
            if path.endswith(".wav"):
                with wave.open(path) as file:
                    sound = np.frombuffer(file.readframes(WINDOW), np.int16) / np.float32(32768)
            else:
                raw = clips.decode(path, *f"-vn -t 30 -ac 1 -ar {RATE} -f f32le".split())
                sound = np.frombuffer(raw, np.float32)
            padded = np.pad(np.pad(sound, (0, WINDOW - len(sound))), 200, "reflect")
            spectra = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, 400)[:WINDOW:160] * taper)
            bands = np.log10(np.maximum(filters @ (spectra.real**2 + spectra.imag**2).T, 1e-10))
            hidden = net((np.maximum(bands, bands.max() - 8)[None] + 4) / 4)[0]
            return hidden, hidden[0, : -(-len(sound) // 320)].mean(0)

        return hear

    def speech(self, recordings: list[str]) -> list[np.ndarray]:
        hear = self.hearing()
        return list(self.pool.map(lambda path: hear(path)[1], recordings))

    def transcript(self, recordings: list[str]) -> list[list[str]]:
        return [[words] for words, _ in self.words_and_speech(recordings)]

    def words_and_speech(self, recordings: list[str]) -> list[tuple[str, np.ndarray]]:
        """Each worker decodes a batch. The encoder runs once for both."""
        opening = self.pool.map(self.network, ["step", "sound"])
        hear, tokenizer = self.hearing(), Tokenizer.from_file(str(self.models / "whisper.json"))
        step, sound = opening
        marks = json.loads((self.models / "generation.json").read_text())

        def work(batch: np.ndarray) -> list[tuple[str, np.ndarray]]:
            memory: list[np.ndarray] = [np.empty((len(batch), 8, 1500, 64), np.float32) for _ in range(12)]
            means = []
            for i, path in enumerate(batch):
                hidden, mean = hear(str(path))
                means.append(mean)
                for kept, x in zip(memory, sound(hidden), strict=True):
                    kept[i] = x[0]
            texts = tokenizer.decode_batch(greedy(step, memory, marks))
            return list(zip(map(str.strip, texts), means, strict=True))

        rounds = -(-len(recordings) // (self.workers * BATCH_WINDOWS))
        batches = np.array_split(recordings, min(len(recordings), rounds * self.workers))
        return [result for results in self.pool.map(work, batches) for result in results]


def padded(frame: Image.Image) -> Image.Image:
    """Brings a frame to the detector's 4:3, so that no face is stretched."""
    across, down = max(0, frame.height * 4 // 3 - frame.width), max(0, frame.width * 3 // 4 - frame.height)
    return ImageOps.expand(frame, (across // 2, down // 2))


def greedy(step: Network, sound: list[np.ndarray], marks: dict[str, Any]) -> list[list[int]]:
    """Detects each window's language, and takes the likeliest tokens. A finished window leaves the batch."""
    live, languages = np.arange(len(sound[0])), np.array(list(marks["lang_to_id"].values()))
    past: list[np.ndarray] = [np.empty((len(live), 8, 0, 64), np.float32) for _ in sound]
    prompt = {1: marks["task_to_id"]["transcribe"], 2: marks["no_timestamps_token_id"]}
    tokens = np.full(len(live), marks["decoder_start_token_id"])
    words: list[list[int]] = [[] for _ in live]
    for position in range(marks["max_length"]):
        scores, *past = step(tokens[:, None], np.array([position]), *sound, *past)
        if position == 0:
            tokens = languages[scores[:, languages].argmax(1)]
        elif position in prompt:
            tokens = np.full(len(live), prompt[position])
        else:
            scores[:, marks["suppress_tokens"] + marks["begin_suppress_tokens"] * (position == 3)] = -np.inf
            tokens = scores.argmax(1)
            for i, token in zip(live, tokens, strict=True):
                words[i].append(token)
        going = tokens != marks["eos_token_id"]
        if not going.any():
            break
        if not going.all():
            live, tokens = live[going], tokens[going]
            sound, past = [x[going] for x in sound], [x[going] for x in past]
    return words


def main() -> None:
    columns = {"text": "transcript", "speech": "audio", "frames": "video", "transcript": "audio"}
    parser = argparse.ArgumentParser()
    parser.add_argument("input", choices=columns)
    for name in ("samples", "models", "weights", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--torch", action="store_true")
    args = parser.parse_args()
    samples = list(csv.DictReader(args.samples.open()))
    encode = getattr(Encoders(args.models, args.weights, args.workers, args.torch), args.input)
    rows = encode([sample[columns[args.input]] for sample in samples])
    with args.out.open("w") as out:
        csv.writer(out).writerows(
            [s["sample"], *np.asarray(row).tolist()] for s, row in zip(samples, rows, strict=True)
        )


if __name__ == "__main__":
    main()
