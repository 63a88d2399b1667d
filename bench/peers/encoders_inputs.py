"""A synthetic study of real transcripts, speech or faces, drawn by a seed.

Usage: encoders_inputs.py COLUMN DATA MODELS [--samples N] [--seed N]

It writes into the current folder, and prints each sample's length: its tokens, or its seconds. A recording
has 12 to 18 s of two real speakers, each at a drawn pace. A video loops a real clip over such a recording.
"""

import argparse
import csv
import pickle
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tokenizers import Tokenizer

TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness", "negative_emotionality"]
VOICES = ["jfk.wav", "obama_speech.mp4"]
FACES = ["obama_speech.mp4", "WolfgangLanger_Pexels.mp4", "opendbm_subj01_timepoint01.mp4"]


def recording(media: Path, name: str, seconds: float, face: str | None) -> list[str]:
    """The command that makes one."""
    command, graph = ["ffmpeg", "-v", "error"], ""
    for i, voice in enumerate(VOICES):
        command += ["-i", str(media / voice)]
        graph += f"[{i}:a]aformat=r=16000:cl=mono,atempo={random.uniform(0.9, 1.08):.3f}[voice{i}];"
    if face:
        command += [
            "-stream_loop",
            "-1",
            "-i",
            str(media / face),
            "-map",
            "2:V",
            "-c:v",
            "copy",
            "-ar",
            "44100",
        ]
    graph += "[voice0][voice1]concat=v=0:a=1[both]"
    return [*command, "-filter_complex", graph, "-map", "[both]", "-t", f"{seconds:.2f}", name]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("column", choices=["transcript", "audio", "video"])
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    random.seed(args.seed)
    people = [f"p{i + 1:04}" for i in range(args.samples)]
    lengths: list[float]
    if args.column == "transcript":
        said = (args.data / "first-impressions" / "transcription_training.pkl").read_bytes()
        texts = {text.strip() for text in pickle.loads(said, encoding="latin1").values()}
        cells = random.sample(sorted(texts - {""}), args.samples)
        tokenizer = Tokenizer.from_file(str(args.models / "text.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        lengths = [len(e.ids) for e in tokenizer.encode_batch_fast(cells)]
    else:
        video = args.column == "video"
        cells = [person + (".mp4" if video else ".wav") for person in people]
        lengths = [random.uniform(12, 18) for _ in people]
        commands = [
            recording(args.data / "media", name, lengths[i], FACES[i % len(FACES)] if video else None)
            for i, name in enumerate(cells)
        ]
        list(ThreadPoolExecutor(2).map(subprocess.check_call, commands))
    with open("participants.csv", "w") as labels, open("samples.csv", "w") as samples:
        csv.writer(labels).writerow(["participant", *TRAITS])
        csv.writer(samples).writerow(["sample", "participant", args.column])
        for person, cell in zip(people, cells, strict=True):
            csv.writer(labels).writerow([person, *(random.uniform(1, 5) for _ in TRAITS)])
            csv.writer(samples).writerow([person, person, cell])
    print(*lengths)


if __name__ == "__main__":
    main()
