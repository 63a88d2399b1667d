"""A study of real clips with synthetic labels.

Usage: movement_inputs.py MEDIA DIR [--copies N] [--seed N]

Each copy of a video in MEDIA gets a comment of its own, so that a cache cannot take it for another.
"""

import argparse
import csv
import random
import subprocess
from pathlib import Path

TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness", "negative_emotionality"]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("media", type=Path)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    random.seed(args.seed)
    videos = sorted(args.media.glob("*.mp4")) * args.copies
    with (args.dir / "participants.csv").open("w") as people, (args.dir / "samples.csv").open("w") as samples:
        csv.writer(people).writerow(["participant", *TRAITS])
        csv.writer(samples).writerow(["sample", "participant", "video"])
        for i, video in enumerate(videos):
            options = ["-c", "copy", "-metadata", f"comment={args.seed}-{i}"]
            subprocess.run(
                ["ffmpeg", "-v", "error", "-i", video, *options, args.dir / f"{i}.mp4"], check=True
            )
            csv.writer(people).writerow([i, *(random.uniform(1, 5) for _ in TRAITS)])
            csv.writer(samples).writerow([i, i, f"{i}.mp4"])


if __name__ == "__main__":
    main()
