"""Videos to MFLF-GSL's geo, scene, face and audio features, with ffmpeg, NumPy and ONNX Runtime.

Usage: clips.py SAMPLES.csv WEIGHTS OUT [--workers N]

WEIGHTS holds UltraFace and PFLD. The other networks lie beside SAMPLES.csv, as clips_inputs.py writes them.
It takes each frame's surest face, where traitfold follows one person.
"""

import argparse
import csv
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image

RGB = ("-pix_fmt", "rgb24", "-f", "rawvideo")
LEVELS = {(40, 30): [10, 16, 24], (20, 15): [32, 48], (10, 8): [64, 96], (5, 4): [128, 192, 256]}
PRIORS = np.array(
    [
        [(x + 0.5) / w, (y + 0.5) / h, size / 320, size / 240]
        for (w, h), sizes in LEVELS.items()
        for y in range(h)
        for x in range(w)
        for size in sizes
    ]
).clip(0, 1)
EDGES = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), 66)
BINS = np.log1p(np.fft.rfftfreq(512, 1 / 16000) / 700)
MEL = np.stack([np.interp(BINS, EDGES[i : i + 3], [0, 1, 0]) for i in range(64)], 1)


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self.session = onnxruntime.InferenceSession(path, options)

    def __call__(self, x: np.ndarray) -> list[np.ndarray]:
        return self.session.run(
            None, {self.session.get_inputs()[0].name: np.ascontiguousarray(x, np.float32)}
        )


def output(*command: str) -> bytes:
    return subprocess.run(command, capture_output=True, check=True).stdout


def ffmpeg(path: str, *options: str) -> list[str]:
    return ["ffmpeg", "-v", "error", "-threads", "1", "-filter_threads", "1", "-i", path, *options, "-"]


def decode(path: str, *options: str) -> bytes:
    return output(*ffmpeg(path, *options))


def probe(path: str, entries: str) -> dict[str, Any]:
    options = f"-v error -select_streams V:0 -show_entries stream={entries} -of json"
    return json.loads(output("ffprobe", *options.split(), path))["streams"][0]


def frames(path: str) -> list[Image.Image]:
    stream = probe(path, "width,height,nb_frames")
    picks = "+".join(f"eq(n,{int((i + 0.5) / 15 * int(stream['nb_frames']))})" for i in range(15))
    raw = decode(path, *f"-vf select='{picks}' -fps_mode passthrough -frames:v 15".split(), *RGB)
    stack: np.ndarray = np.frombuffer(raw, np.uint8).reshape(-1, stream["height"], stream["width"], 3)
    return [Image.fromarray(frame) for frame in stack]


def pixels(image: Image.Image, width: int, height: int) -> np.ndarray:
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR), np.float32)


def planes(x: np.ndarray) -> np.ndarray:
    return x.transpose(2, 0, 1)[None]


def log_mel(path: str) -> np.ndarray:
    sound: np.ndarray = np.frombuffer(
        decode(path, "-vn", "-ac", "1", "-ar", "16000", "-f", "f32le"), np.float32
    )
    windows = np.lib.stride_tricks.sliding_window_view(sound, 400)[::160] * np.hanning(401)[:-1]
    bands = np.log(np.abs(np.fft.rfft(windows, 512)) @ MEL + 0.01)
    starts: np.ndarray = np.linspace(0, len(bands) - 96, 25).round().astype(int)
    return np.stack([bands[None, s : s + 96] for s in starts])


def surest_face(detector: Network, frame: Image.Image) -> tuple[float, np.ndarray, float]:
    """Its score, its centre, and half its longer side."""
    scores, offsets = detector(planes((pixels(frame, 320, 240) - 127) / 128))
    best = scores[0, :, 1].argmax()
    prior, offset = PRIORS[best], offsets[0, best]
    centre = (prior[:2] + 0.1 * offset[:2] * prior[2:]) * frame.size
    return scores[0, best, 1], centre, (prior[2:] * np.exp(0.2 * offset[2:]) * frame.size).max() / 2


def extract(path: str, nets: dict[str, Network], cores: ThreadPoolExecutor) -> dict[str, np.ndarray]:
    """A clip's frames share all the cores, so that one clip alone keeps them busy."""
    scenes, faces, stills = {}, {}, {}

    def look(i: int, frame: Image.Image) -> None:
        x = (pixels(frame, 256, 256)[16:240, 16:240] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        maps = nets["scene"](planes(x))[0][0]
        scenes[i] = np.concatenate([maps.mean((1, 2)), maps.max((1, 2))])
        score, centre, half = surest_face(nets["detector"], frame)
        if score > 0.7:
            mark, crop, still = (
                frame.crop((*(centre - m * half), *(centre + m * half))) for m in (1.1, 1.2, 1.4)
            )
            faces[i] = nets["face"](planes(pixels(crop, 224, 224) - [129.1863, 104.7624, 93.5940]))[0][0]
            stills[score - 0.02 * abs(i - 7)] = mark, still

    def listen() -> dict[str, np.ndarray]:
        patches = log_mel(path)
        return (
            {"audio": nets["audio"](patches)[0]} if patches.std() > 1e-9 else {}
        )  # as traitfold masks silence

    heard = cores.submit(listen)
    list(cores.map(look, range(15), frames(path)))
    mark, still = stills[max(stills)]
    return heard.result() | {
        "scene": np.stack([scenes[i] for i in sorted(scenes)]),
        "face": np.stack([faces[i] for i in sorted(faces)]),
        "geo": pixels(still, 224, 224) / 255,
        "landmarks": nets["marker"](planes(pixels(mark, 112, 112) / 127.5 - 1))[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("samples", "weights", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    nets = {name: Network(args.samples.parent / f"{name}.onnx") for name in ("scene", "face", "audio")}
    nets["detector"] = Network(args.weights / "version-RFB-320_simplified.onnx")
    nets["marker"] = Network(args.weights / "PFLD_GhostOne_112_1_opt_sim.onnx")
    args.out.mkdir(exist_ok=True)

    def work(row: dict[str, str]) -> None:
        for name, x in extract(row["video"], nets, cores).items():
            np.save(args.out / f"{row['sample']}-{name}.npy", x)

    with ThreadPoolExecutor(args.workers) as cores, ThreadPoolExecutor(args.workers) as pool:
        list(pool.map(work, csv.DictReader(args.samples.open())))


if __name__ == "__main__":
    main()
