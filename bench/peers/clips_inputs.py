"""A synthetic study of real clips, with random weights of the pretrained networks' sizes.

Usage: clips_inputs.py MEDIA DIR [--samples N] [--seed N] [--onnx]

The samples take the videos in MEDIA in turn. Each network is written as a .pth for traitfold, and with
--onnx also for clips.py.
"""

import argparse
import csv
from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn

TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness", "negative_emotionality"]


class Block(nn.Module):
    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = (
            nn.Conv2d(before, width, 3, width // before, 1, bias=False),
            nn.BatchNorm2d(width),
        )
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        shortcut = (
            [nn.Conv2d(before, width, 1, 2, bias=False), nn.BatchNorm2d(width)] if width > before else []
        )
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class ChannelsLast(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)


def resnet() -> nn.Sequential:
    layers = OrderedDict(conv1=nn.Conv2d(3, 64, 7, 2, 3, bias=False), bn1=nn.BatchNorm2d(64))
    layers.update(relu=nn.ReLU(), pool=nn.MaxPool2d(3, 2, 1))
    for i, (before, width) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        layers[f"layer{i}"] = nn.Sequential(Block(before, width), Block(width, width))
    return nn.Sequential(layers)


def vggface() -> nn.Sequential:
    layers, before = OrderedDict(), 3
    for block, (count, width) in enumerate([(2, 64), (2, 128), (3, 256), (3, 512), (3, 512)], 1):
        for i in range(1, count + 1):
            layers[f"conv{block}_{i}"], before = nn.Conv2d(before, width, 3, padding=1), width
            layers[f"relu{block}_{i}"] = nn.ReLU()
        layers[f"pool{block}"] = nn.MaxPool2d(2)
    return nn.Sequential(layers)


def vggish() -> nn.Sequential:
    convs, dense, before = [], [], 1
    for width in [64, 0, 128, 0, 256, 256, 0, 512, 512, 0]:
        convs += [nn.Conv2d(before, width, 3, padding=1), nn.ReLU()] if width else [nn.MaxPool2d(2)]
        before = width or before
    for shape in [(12288, 4096), (4096, 4096), (4096, 128)]:
        dense += [nn.Linear(*shape), nn.ReLU()]
    parts = OrderedDict(features=nn.Sequential(*convs), flat=ChannelsLast(), embeddings=nn.Sequential(*dense))
    return nn.Sequential(parts)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("media", type=Path)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--onnx", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    images, patches = (1, 3, 224, 224), (25, 1, 96, 64)
    for name, net, shape in [
        ("scene", resnet(), images),
        ("face", vggface(), images),
        ("audio", vggish(), patches),
    ]:
        for weight in net.eval().parameters():
            if weight.dim() > 1:
                nn.init.kaiming_uniform_(weight)
        torch.save(net.state_dict(), args.dir / f"{name}.pth")
        if not args.onnx:
            continue
        frozen = net[:-7] if name == "face" else net  # traitfold caches VGGFace below its last block
        torch.onnx.export(frozen.eval(), torch.zeros(shape), args.dir / f"{name}.onnx", dynamo=False)

    videos, held_out = sorted(args.media.resolve().glob("*.mp4")), max(1, args.samples // 10)
    parts = (["train"] * (args.samples - 2 * held_out) + ["validation", "test"] * held_out)[: args.samples]
    with (args.dir / "participants.csv").open("w") as people, (args.dir / "samples.csv").open("w") as samples:
        csv.writer(people).writerow(["participant", *TRAITS])
        csv.writer(samples).writerow(["sample", "participant", "split", "video", "transcript"])
        for i, part in enumerate(parts):
            csv.writer(people).writerow([i, *(1 + 4 * torch.rand(5)).tolist()])
            csv.writer(samples).writerow([i, i, part, videos[i % len(videos)], f"This is take {i % 20}."])


if __name__ == "__main__":
    main()
