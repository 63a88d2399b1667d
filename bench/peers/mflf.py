"""MFLF-GSL in PyTorch, trained from traitfold's cached features.

Usage: mflf.py STUDY FEATURES.csv OUT [--epochs N] [--batch N] [--compile] [--tune VGGFACE.pth]

STUDY is a folder that clips_inputs.py wrote, and FEATURES.csv is what `traitfold features` prints as CSV.
With --tune, it first fine-tunes VGGFace's last block. Otherwise the cache has all five frozen.
"""

import argparse
import csv
import ctypes
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

POINTS = 98
SCALED = ("landmarks", "scene", "face", "audio", "text")
Batch = dict[str, Tensor]
Paths = dict[tuple[str, str], str]  # by sample and modality


def face_graph() -> Tensor:
    """D^-1/2 A D^-1/2 of a chain: which landmarks are joined does not change the time."""
    a = torch.eye(POINTS) + torch.ones(POINTS - 1).diag(1) + torch.ones(POINTS - 1).diag(-1)
    scale = a.sum(1).rsqrt()
    return scale[:, None] * a * scale


class Block(nn.Module):
    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        self.conv, self.attention = nn.Conv2d(before, width, 3, padding=1), nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        x = F.max_pool2d(self.conv(x), 2).relu()
        return x * self.attention(torch.stack([x.mean(1), x.amax(1)], 1)).sigmoid()


class Geo(nn.Module):
    """The patch CNNs run as two batched products, which is faster than a grouped convolution or a loop."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(Block(3, 16), Block(16, 32), Block(32, 64))
        self.graph = nn.ModuleList([nn.Linear(2, 32, bias=False), nn.Linear(32, 32, bias=False)])
        shapes = [(48, 16), (144, 32)]
        self.kernels = nn.ParameterList(torch.randn(POINTS, i, o) / i**0.5 for i, o in shapes)
        self.biases = nn.ParameterList(torch.zeros(POINTS, 1, o) for _, o in shapes)
        self.shape, self.adjacency = nn.Linear(POINTS * 64, 128), face_graph()

    def forward(self, still: Tensor, landmarks: Tensor, corners: Tensor) -> Tensor:
        n = len(still)
        appearance = self.blocks(F.avg_pool2d(still.permute(0, 3, 1, 2), 2)).mean((2, 3))
        h = landmarks.view(n, POINTS, 2)
        for layer in self.graph:
            h = layer(self.adjacency @ h).relu()
        row = 224 * 3  # every patch of every still as a view, in the order that the products read
        windows = still.as_strided(
            (n, 177, 177, 4, 4, 3, 3, 4, 12), (224 * row, row, 3, 12 * row, 36, 4 * row, 12, row, 1)
        )
        v = windows[torch.arange(n), corners[..., 0].T, corners[..., 1].T]
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            v = torch.baddbmm(bias, v.reshape(POINTS, -1, kernel.shape[1]), kernel).relu_()
        local = v.view(POINTS, n, 16, 32).mean(2).transpose(0, 1)
        return torch.cat([appearance, self.shape(torch.cat([h, local], 2).flatten(1)).relu()], 1)


class Network(nn.Module):
    def __init__(self, targets: int) -> None:
        super().__init__()
        self.geo = Geo().to(memory_format=torch.channels_last)
        widths = {"scene": 1024, "face": 2048, "audio": 128}
        self.gru = nn.ModuleDict(
            {k: nn.GRU(w, 64, batch_first=True, bidirectional=True) for k, w in widths.items()}
        )
        self.attention = nn.ModuleDict({k: nn.Linear(128, 1) for k in ("scene", "face")})
        self.alpha = nn.Sequential(nn.Linear(1344, 128), nn.Tanh(), nn.Linear(128, 1344), nn.Tanh())
        self.head = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(1344, 256), nn.ReLU(), nn.Dropout(0.3), nn.Linear(256, targets)
        )

    def forward(self, x: Batch) -> Tensor:
        vectors = [self.geo(x["geo"], x["landmarks"], x["corners"])]
        for name, attention in self.attention.items():
            h = self.gru[name](x[name])[0]
            vectors.append((attention(h).softmax(1) * h).sum(1))
        f = torch.cat([*vectors, *self.gru["audio"](x["audio"])[1], x["text"]], 1)
        return self.head(f * self.alpha(f) + f)


class LastBlock(nn.Module):
    """VGGFace's last block and DAN+, on the cache's [n, y, x, channel], which is oneDNN's fastest layout."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.convs = nn.ModuleDict({f"conv5_{i}": nn.Conv2d(512, 512, 3, padding=1) for i in (1, 2, 3)})
        self.convs.load_state_dict(torch.load(path, mmap=True), strict=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        first, second, third = self.convs.values()
        relu52 = second(first(x.permute(0, 3, 1, 2)).relu_()).relu_()
        pool5 = F.max_pool2d(third(relu52), 2).relu_()
        parts = [part for h in (relu52, pool5) for part in (h.mean((2, 3)), h.amax((2, 3)))]
        return torch.cat([F.normalize(part) for part in parts], 1)


def fine_tune(path: Path, paths: Paths, train: list[str], y: Tensor) -> dict[str, np.ndarray]:
    """Two epochs on three faces of each training clip. Returns the DAN+ of every clip's faces."""
    block = LastBlock(path)
    net = nn.Sequential(block, nn.Linear(2048, y.shape[1]))
    optimiser = torch.optim.Adam(net.parameters(), 1e-5, fused=True)
    for _ in range(2):
        for rows in torch.randperm(3 * len(train)).split(16):
            faces = [np.load(paths[train[i // 3], "face"], "r")[2 + i % 3 * 5] for i in rows.tolist()]
            optimiser.zero_grad()
            F.mse_loss(net(torch.from_numpy(np.stack(faces))), y[rows // 3]).backward()
            optimiser.step()
    with torch.inference_mode():
        files = {sample: file for (sample, name), file in paths.items() if name == "face"}
        return {sample: block(torch.from_numpy(np.load(file))).numpy() for sample, file in files.items()}


class Clips:
    """Streams standardised batches from the cache. Zeros stand for a silent clip's sound."""

    def __init__(self, paths: Paths, faces: dict[str, np.ndarray], train: list[str]) -> None:
        self.paths, self.faces = paths, faces
        self.scale: dict[str, tuple[Tensor, Tensor]] = {}
        for name in SCALED:
            count, total, squares = 0, 0.0, 0.0
            for sample in train:
                x: np.ndarray = self.read(sample, name).astype(np.float64)
                x = x.reshape(-1, x.shape[-1])
                count, total, squares = count + len(x), total + x.sum(0), squares + (x * x).sum(0)
            mean = torch.tensor(total / count)
            variance = torch.tensor(squares / count) - mean**2
            self.scale[name] = mean.float(), variance.clamp(min=variance.mean() / 100).rsqrt().float()

    def read(self, sample: str, name: str) -> np.ndarray:
        if name == "face" and self.faces:
            return self.faces[sample]
        if name == "landmarks":
            return np.load(Path(self.paths[sample, "geo"]).with_name("landmarks.npy")).ravel()
        return np.load(path) if (path := self.paths[sample, name]) else np.zeros((25, 128), np.float32)

    def batch(self, samples: list[str]) -> Batch:
        x = {
            name: torch.from_numpy(np.stack([self.read(s, name) for s in samples]))
            for name in ("geo", *SCALED)
        }
        x["corners"] = ((x["landmarks"].view(-1, POINTS, 2).flip(2) * 224).round() - 24).clamp(0, 176).long()
        x["geo"].sub_(0.5).mul_(4)
        for name, (mean, factor) in self.scale.items():
            x[name].sub_(mean).mul_(factor)
        return x


def part(study: Path, name: str) -> tuple[list[str], Tensor]:
    """The samples of one part of the split, and their labels."""
    scores = {row[0]: row[1:] for row in csv.reader((study / "participants.csv").open())}
    rows = [row for row in csv.DictReader((study / "samples.csv").open()) if row["split"] == name]
    return [row["sample"] for row in rows], torch.tensor(
        [[*map(float, scores[row["participant"]])] for row in rows]
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("study", "features", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--tune", type=Path)
    args = parser.parse_args()
    torch.set_num_threads(1)
    for option in (
        -1,
        -3,
    ):  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD: reuse large blocks, and save their page faults
        ctypes.CDLL(None).mallopt(option, 2**30)
    (train, y), (validation, held_out), (test, _) = (
        part(args.study, p) for p in ("train", "validation", "test")
    )
    paths = {(row["sample"], row["modality"]): row["path"] for row in csv.DictReader(args.features.open())}
    mean = y.mean(0)
    faces = fine_tune(args.tune, paths, train, y - mean) if args.tune else {}
    clips, net = Clips(paths, faces, train), Network(y.shape[1])
    if args.compile:
        net.geo.compile()
    optimiser = torch.optim.Adam(net.parameters(), 1e-3, fused=True)

    @torch.no_grad()
    def predict(samples: list[str]) -> Iterator[Tensor]:
        net.eval()
        for i in range(0, len(samples), 16):
            yield net(clips.batch(samples[i : i + 16])) + mean

    best, kept = float("inf"), net.state_dict()
    for _ in range(args.epochs):
        net.train()
        for rows in torch.randperm(len(train)).split(args.batch):
            optimiser.zero_grad()
            F.mse_loss(net(clips.batch([train[i] for i in rows])), y[rows] - mean).backward()
            optimiser.step()
        if (loss := F.mse_loss(torch.cat(list(predict(validation))), held_out).item()) < best:
            best, kept = loss, {name: w.clone() for name, w in net.state_dict().items()}
    net.load_state_dict(kept)
    args.out.mkdir(exist_ok=True)
    torch.save(kept, args.out / "weights.pth")
    np.savetxt(args.out / "predictions.csv", torch.cat(list(predict(validation + test))), delimiter=",")


if __name__ == "__main__":
    main()
