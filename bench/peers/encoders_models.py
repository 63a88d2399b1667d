"""The default encoders as PyTorch modules, and their export for encoders.py.

Usage: encoders_models.py DIR NAME...

It writes DIR/NAME.onnx, and the tokenizers. Attention becomes ONNX Runtime's own fused operator.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers as hf
from torch import Tensor, nn

TEXT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WHISPER, DINO = "openai/whisper-base", "facebook/dinov2-small"
LAYERS, HEADS, HEAD_WIDTH = 6, 8, 64  # of Whisper's decoder


class Attention(torch.autograd.Function):
    """Takes and returns [batch, tokens, width]. Keys and values may also be [batch, heads, tokens, width]."""

    @staticmethod
    def forward(_: Any, q: Tensor, k: Tensor, v: Tensor, heads: int, scale: float) -> Tensor:
        q, k, v = (x if x.dim() == 4 else split(x, heads) for x in (q, k, v))
        return nn.functional.scaled_dot_product_attention(q, k, v, scale=scale).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(g: Any, q: Any, k: Any, v: Any, heads: int, scale: float) -> Any:
        y = g.op("com.microsoft::MultiHeadAttention", q, k, v, num_heads_i=heads, scale_f=scale)
        return y.setType(q.type())


def split(x: Tensor, heads: int) -> Tensor:
    return x.reshape(x.shape[0], x.shape[1], heads, -1).transpose(1, 2)


def fused(_: nn.Module, q: Tensor, k: Tensor, v: Tensor, *__: Any, scaling: float, **___: Any) -> Any:
    """Attention for transformers, with no mask: no batch here is padded."""
    joined = (x.transpose(1, 2).flatten(2) for x in (q, k, v))
    y = Attention.apply(*joined, int(q.shape[1]), scaling)
    return y.reshape(q.shape[0], q.shape[2], int(q.shape[1]), int(q.shape[3])), None


hf.AttentionInterface.register("fused", fused)


def pretrained(name: str) -> Any:
    return hf.AutoModel.from_pretrained(name, attn_implementation="fused").eval()


class Part(nn.Module):
    """A network with an example of each input, and the names of the axes whose lengths vary."""

    example: dict[str, Tensor]
    axes: dict[str, dict[int, str]]


class Text(Part):
    def __init__(self) -> None:
        super().__init__()
        self.net = pretrained(TEXT)
        self.example = {"ids": torch.ones(2, 9, dtype=torch.int64)}
        self.axes = {"ids": {0: "batch", 1: "tokens"}}

    def forward(self, ids: Tensor) -> list[Tensor]:
        return [self.net.encoder(self.net.embeddings(ids)).last_hidden_state.mean(1)]


class Frames(Part):
    def __init__(self) -> None:
        super().__init__()
        self.net = pretrained(DINO)
        self.example, self.axes = {"pixels": torch.zeros(2, 3, 224, 224)}, {"pixels": {0: "batch"}}
        embeddings = self.net.embeddings
        positions = embeddings.interpolate_pos_encoding(torch.zeros(1, 257, 384), 224, 224).detach()
        embeddings.interpolate_pos_encoding = lambda *_: positions

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return [self.net.layernorm(self.net.encoder(self.net.embeddings(pixels)).last_hidden_state[:, 0])]


class Speech(Part):
    def __init__(self) -> None:
        super().__init__()
        self.net = pretrained(WHISPER).encoder
        self.example, self.axes = {"bands": torch.zeros(1, 80, 3000)}, {}

    def forward(self, bands: Tensor) -> list[Tensor]:
        return [self.net(bands).last_hidden_state]


class Sound(Part):
    """The keys and values of a window of sound, for each layer of the decoder."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layer.encoder_attn for layer in pretrained(WHISPER).decoder.layers)
        self.example, self.axes = {"hidden": torch.zeros(1, 1500, 512)}, {}

    def forward(self, hidden: Tensor) -> list[Tensor]:
        return [split(project(hidden), HEADS) for a in self.layers for project in (a.k_proj, a.v_proj)]


class Step(Part):
    """One token of each of a batch. It takes the sound's keys and values, and then the earlier tokens'."""

    def __init__(self) -> None:
        super().__init__()
        self.net = pretrained(WHISPER).decoder
        self.example = {"tokens": torch.ones(2, 1, dtype=torch.int64), "position": torch.tensor([3])}
        self.axes = {"tokens": {0: "batch"}}
        for name, length in [("sound", 1500), ("past", 3)]:
            for i in range(2 * LAYERS):
                self.example[f"{name}{i}"] = torch.zeros(2, HEADS, length, HEAD_WIDTH)
                self.axes[f"{name}{i}"] = {0: "batch", 2: name}

    def forward(self, tokens: Tensor, position: Tensor, *memory: Tensor) -> list[Tensor]:
        def attend(a: Any, x: Tensor, k: Tensor, v: Tensor) -> Tensor:
            return a.out_proj(Attention.apply(a.q_proj(x), k, v, HEADS, HEAD_WIDTH**-0.5))

        x = self.net.embed_tokens(tokens) + self.net.embed_positions.weight[position]
        sound, past = memory[: 2 * LAYERS], list(memory[2 * LAYERS :])
        for i, layer in enumerate(self.net.layers):
            y = layer.self_attn_layer_norm(x)
            for j, project in enumerate([layer.self_attn.k_proj, layer.self_attn.v_proj], 2 * i):
                past[j] = torch.cat([past[j], split(project(y), HEADS)], 2)
            x = x + attend(layer.self_attn, y, *past[2 * i : 2 * i + 2])
            x = x + attend(layer.encoder_attn, layer.encoder_attn_layer_norm(x), *sound[2 * i : 2 * i + 2])
            x = x + layer.fc2(nn.functional.gelu(layer.fc1(layer.final_layer_norm(x))))
        return [self.net.layer_norm(x[:, 0]) @ self.net.embed_tokens.weight.T, *past]


MODULES: dict[str, type[Part]] = {
    "text": Text,
    "frames": Frames,
    "speech": Speech,
    "sound": Sound,
    "step": Step,
}


class Network:
    """A module that is called as an ONNX Runtime session is."""

    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)
        self.module = MODULES[name]().eval()

    @torch.inference_mode()
    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return [y.numpy() for y in self.module(*map(torch.from_numpy, inputs))]


def export(folder: Path, name: str) -> None:
    import onnx
    from huggingface_hub import hf_hub_download

    for repo, file, own in [
        (TEXT, "tokenizer.json", "text.json"),
        (WHISPER, "tokenizer.json", "whisper.json"),
        (WHISPER, "generation_config.json", "generation.json"),
        (WHISPER, "preprocessor_config.json", "preprocessor.json"),
    ]:
        if not (folder / own).exists():
            (folder / own).write_bytes(Path(hf_hub_download(repo, file)).read_bytes())
    module, draft = MODULES[name]().eval().requires_grad_(False), folder / "draft.onnx"
    inputs, names = tuple(module.example.values()), list(module.example)
    torch.onnx.export(module, inputs, draft, input_names=names, dynamic_axes=module.axes, dynamo=False)
    # With its weights apart, a model is mapped and not parsed: it loads faster, and in less memory.
    (folder / f"{name}.data").unlink(missing_ok=True)
    onnx.save(onnx.load(draft), draft, save_as_external_data=True, location=f"{name}.data")
    draft.rename(folder / f"{name}.onnx")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for wanted in sys.argv[2:]:
        export(Path(sys.argv[1]), wanted)
