"""What transformers makes of each family: families.py WHAT DIR [ARG...] writes its answers into DIR."""

import gc
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers as hf
from PIL import Image

gc.disable()
torch.set_num_threads(1)
torch.set_grad_enabled(False)
torch.manual_seed(0)
out = Path(sys.argv[2])


def save(name: str, x: Any) -> None:
    np.save(out / f"{name}.npy", np.ascontiguousarray(x, dtype=np.float32))


def texts(transcripts: str) -> None:
    """Tokenizes the texts on stdin and real transcripts, and encodes some of each."""
    request = json.load(sys.stdin)
    every = request["Texts"]
    for path in sorted(Path(transcripts).glob("transcription_*.pkl")):
        every += pickle.loads(path.read_bytes(), encoding="latin1").values()
    ids = {}
    for name, encoded in request["Models"].items():
        ids[name] = hf.AutoTokenizer.from_pretrained(name)(every)["input_ids"]
        if encoded:
            net = hf.AutoModel.from_pretrained(name).eval()
            means = [net(torch.tensor([ids[name][i]])).last_hidden_state[0].mean(0) for i in encoded]
            save(Path(name).name, torch.stack(means))
    (out / "tokens.json").write_text(json.dumps({"Texts": every, "IDs": ids}))


def media(portrait: str, *clips: str) -> None:
    """Encodes an image and the first clip, and transcribes every clip."""
    picture = Image.open(portrait)
    pixels = hf.BitImageProcessorPil.from_pretrained("facebook/dinov2-small")(picture, return_tensors="pt")
    save("pixels", pixels["pixel_values"])
    save("dinov2", hf.AutoModel.from_pretrained("facebook/dinov2-small")(**pixels).pooler_output)

    decode = ["-ac", "1", "-ar", "16000", "-f", "f32le", "-"]
    sounds = [
        np.frombuffer(subprocess.check_output(["ffmpeg", "-v", "error", "-i", c, *decode]), "f4")
        for c in clips
    ]
    name = "facebook/wav2vec2-base-960h"
    values = hf.AutoFeatureExtractor.from_pretrained(name)(
        sounds[0][:48000], sampling_rate=16000, return_tensors="pt"
    )
    save("wav2vec2", hf.AutoModel.from_pretrained(name)(**values).last_hidden_state[0])

    processor = hf.AutoProcessor.from_pretrained("openai/whisper-base")
    whisper = hf.WhisperForConditionalGeneration.from_pretrained("openai/whisper-base")
    words = []
    for i, sound in enumerate(sounds):
        save(f"sound{i}", sound)
        heard = whisper.model.encoder(
            processor(sound, sampling_rate=16000, return_tensors="pt").input_features
        )
        save(f"whisper{i}", heard.last_hidden_state[0, : -(-len(sound) // 320)])
        for language in [None, "es"] if i == 0 else [None]:
            ids = whisper.generate(
                encoder_outputs=heard, language=language, task="transcribe", do_sample=False
            )
            words.append(processor.decode(ids[0], skip_special_tokens=True).strip())
    (out / "words.json").write_text(json.dumps(words))


def shaken(name: str, config: Any) -> Any:
    """Saves a network in which no weight is neutral."""
    net = hf.AutoModel.from_config(config).eval()
    for weight in net.parameters():
        weight.add_(0.2 * torch.randn_like(weight))
    net.save_pretrained(out / name)
    return net


def small(width: str) -> None:
    """Makes a small network of each family, with random weights."""
    n = int(width)
    sizes: dict[str, Any] = {"hidden_size": n, "num_hidden_layers": 2, "num_attention_heads": 2}
    for family in ["bert", "roberta", "xlm-roberta"]:
        config = hf.AutoConfig.for_model(family, vocab_size=40, intermediate_size=2 * n, **sizes)
        save(family, shaken(family, config)(torch.tensor([[0, 7, 30, 12, 2]])).last_hidden_state[0].mean(0))

    pixels = torch.randn(1, 3, 21, 21)
    save("pixels", pixels)
    config = hf.AutoConfig.for_model("dinov2", image_size=35, patch_size=7, mlp_ratio=3, **sizes)
    save("dinov2", shaken("dinov2", config)(pixels).pooler_output)

    sound = (0.1 * torch.randn(3000) + 0.05).numpy()
    save("sound", sound)
    sizes.update(
        conv_dim=[n, n], conv_kernel=[10, 3], conv_stride=[10, 4], intermediate_size=n, conv_bias=True
    )
    sizes.update(num_conv_pos_embeddings=6, num_conv_pos_embedding_groups=2)
    for norm in ["group", "layer"]:
        config = hf.AutoConfig.for_model(
            "wav2vec2", feat_extract_norm=norm, do_stable_layer_norm=norm == "layer", **sizes
        )
        net, extractor = shaken(norm, config), hf.Wav2Vec2FeatureExtractor()
        extractor.save_pretrained(out / norm)
        save(norm, net(**extractor(sound, sampling_rate=16000, return_tensors="pt")).last_hidden_state[0])

    sizes = {
        "d_model": n,
        "vocab_size": 40,
        "pad_token_id": 0,
        "num_mel_bins": 10,
        "max_source_positions": 50,
    }
    for half in ["encoder", "decoder"]:
        sizes.update({f"{half}_layers": 2, f"{half}_attention_heads": 2, f"{half}_ffn_dim": n})
    whisper = shaken("whisper", hf.AutoConfig.for_model("whisper", **sizes))
    bands = hf.WhisperFeatureExtractor(10, chunk_length=1)(sound, sampling_rate=16000, return_tensors="pt")
    result = whisper(bands.input_features, decoder_input_ids=torch.tensor([[3, 9, 27, 9]]))
    save("whisper", result.encoder_last_hidden_state[0, :10])
    save("scores", result.last_hidden_state[0, -1] @ whisper.decoder.embed_tokens.weight.T)


globals()[sys.argv[1]](*sys.argv[3:])
os._exit(0)  # freeing the tokenizers would take seconds
