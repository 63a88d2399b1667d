"""Videos to head pose and the face's geometry in each frame, with ffmpeg, Pillow, NumPy and ONNX Runtime.

Usage: movement.py SAMPLES.csv WEIGHTS OUT [--workers N]

Like traitfold, it follows the landmarks from frame to frame, and asks the detector once a second. Unlike it,
it takes the surest face, never turns a picture upright, and hashes nothing.
"""

import argparse
import csv
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
from clips import RGB, Network, ffmpeg, planes, probe, surest_face
from PIL import Image

RIGID = [60, 64, 68, 72, 51, 52, 53, 54, 55, 56, 57, 58, 59]
SKULL = np.array(
    [
        [-45, -17, 17, 45, 0, 0, 0, 0, -14, -7, 0, 7, 14],
        [0, 1, 1, 0, -2, 9, 20, 32, 44, 46, 48, 46, 44],
        [0, -6, -6, 0, -21, -29, -36, -44, -21, -26, -29, -26, -21],
        [1] * 13,
    ]
).T


def frames(path: str, width: int, height: int) -> Iterator[np.ndarray]:
    """Each frame in turn, in the same memory."""
    frame: np.ndarray = np.empty((height, width, 3), np.uint8)
    with subprocess.Popen(ffmpeg(path, *RGB), stdout=subprocess.PIPE, pipesize=1 << 20) as decoder:
        while decoder.stdout.readinto(frame):  # type: ignore[union-attr]
            yield frame


def mark(marker: Network, frame: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    """The landmarks in a square. Only that square is handed to Pillow, which copies what it is given."""
    left, top = corner = (centre - side / 2).round().astype(int)
    side = round(side)
    inside = Image.fromarray(frame[max(top, 0) : top + side, max(left, 0) : left + side])
    if inside.size != (side, side):
        inside = inside.crop((min(left, 0), min(top, 0), min(left, 0) + side, min(top, 0) + side))
    pixels = np.asarray(inside.resize((112, 112), Image.Resampling.BILINEAR), np.float32)
    return corner + side * marker(planes(pixels / 127.5 - 1))[0].reshape(-1, 2)


def mark_near(marker: Network, frame: np.ndarray, points: np.ndarray) -> np.ndarray:
    low, high = points.min(0), points.max(0)
    return mark(marker, frame, (low + high) / 2, 1.25 * (high - low).max())


def follow(path: str, detector: Network, marker: Network) -> tuple[np.ndarray, np.ndarray]:
    """The times of the frames that show the face, and its landmarks in them."""
    stream = probe(path, "width,height,avg_frame_rate")
    rate = float(Fraction(stream["avg_frame_rate"]))
    times, marks, points, looked = [], [], None, -np.inf
    for n, frame in enumerate(frames(path, stream["width"], stream["height"])):
        time, jumped = n / rate, False
        if points is not None:
            before, points = points, mark_near(marker, frame, points)
            jumped = np.hypot(*(points - before).T).mean() > 0.06 * np.ptp(before, axis=0).max()
        if jumped or time >= looked + (0.25 if points is None else 1):
            looked = time
            score, centre, half = surest_face(detector, Image.fromarray(frame))
            if score <= 0.7:
                points = None
            elif points is None or jumped or np.abs(points.mean(0) - centre).max() > half:
                points = mark_near(marker, frame, mark(marker, frame, centre, 2.2 * half))
        if points is not None:
            times.append(time)
            marks.append(points)
    return np.array(times), np.array(marks)


def channels(points: np.ndarray) -> np.ndarray:
    """Maps landmarks [frames, 98, 2] to [9, frames], all frames at once."""
    affine = np.linalg.pinv(SKULL) @ points[:, RIGID]
    u, scales, vt = np.linalg.svd(affine[:, :3], full_matrices=False)
    view = u @ vt
    across, down = view.transpose(2, 1, 0)
    away = np.cross(across, down, axis=0)
    flat = (points - affine[:, 3:]) / scales.mean(1)[:, None, None]
    back = np.linalg.inv(view[:, :2])

    def at(z: float, *landmarks: int) -> np.ndarray:
        return np.einsum("fi,fij->jf", flat[:, landmarks].mean(1) - z * view[:, 2], back)

    unit = at(0, 72)[0] - at(0, 60)[0]
    look = np.vstack([at(-10, 96, 97) - at(-3, 60, 64, 68, 72), np.full(len(points), -12)])
    angles = [np.arctan2(-down[2], away[2]), np.arcsin(across[2]), np.arctan2(-across[1], across[0])]
    angles += [np.arctan2((axis * look).sum(0), -(away * look).sum(0)) for axis in (across, down)]
    upper, lower, left, right = at(-24, 89, 90, 91), at(-24, 93, 94, 95), at(-11, 76), at(-11, 82)
    lengths = [
        (at(-10, 65, 66, 67, 73, 74, 75) - at(-10, 61, 62, 63, 69, 70, 71))[1],
        (lower - upper)[1],
        ((right - left)[0] + (upper + lower - left - right)[1]) / 2,
        (at(-21, 55, 59) - at(-17, 34, 35, 36, 37, 42, 43, 44, 45))[1],
    ]
    return np.vstack([np.degrees(angles), lengths / unit])


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("samples", "weights", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    detector = Network(args.weights / "version-RFB-320_simplified.onnx")
    marker = Network(args.weights / "PFLD_GhostOne_112_1_opt_sim.onnx")
    args.out.mkdir(exist_ok=True)

    def work(row: dict[str, str]) -> None:
        times, points = follow(row["video"], detector, marker)
        x = channels(points)
        even = np.stack([np.interp(np.arange(0, times[-1], 1 / 25), times, channel) for channel in x])
        change = 25 * np.abs(np.diff(even)).mean(1)
        summaries = [x.mean(1), x.std(1), *np.quantile(x, [0.1, 0.5, 0.9], axis=1), change]
        spectrum = np.fft.rfft(even - np.median(even, 1, keepdims=True), 256)[:, :80]
        np.savez(args.out / row["sample"], summaries, np.abs(spectrum), np.angle(spectrum))

    with ThreadPoolExecutor(args.workers) as pool:
        list(pool.map(work, csv.DictReader(args.samples.open())))


if __name__ == "__main__":
    main()
