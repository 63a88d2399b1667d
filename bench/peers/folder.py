"""A folder of videos and participants.csv to a table, with the inputs that traitfold makes by default.

Usage: folder.py DIR MODELS WEIGHTS [--workers N]

Whisper's encoder runs once, for both the words and the speech. The model is one ridge regression on each
fold, which is less work than traitfold's auto.
"""

import argparse
from pathlib import Path

import clips
import movement
import numpy as np
import pandas as pd
from encoders import Encoders
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def moves(encoders: Encoders, videos: list[str]) -> list[np.ndarray]:
    detector = clips.Network(encoders.weights / "version-RFB-320_simplified.onnx")
    marker = clips.Network(encoders.weights / "PFLD_GhostOne_112_1_opt_sim.onnx")

    def summarise(path: str) -> np.ndarray:
        x = movement.channels(movement.follow(path, detector, marker)[1])
        change = np.abs(np.diff(x)).mean(1)
        return np.concatenate([x.mean(1), x.std(1), *np.quantile(x, [0.1, 0.5, 0.9], axis=1), change])

    return list(encoders.pool.map(summarise, videos))


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("dir", "models", "weights"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    labels = pd.read_csv(args.dir / "participants.csv", index_col=0)
    videos = [str(args.dir / f"{person}.mp4") for person in labels.index]
    encoders = Encoders(args.models, args.weights, args.workers)
    words, speech = zip(*encoders.words_and_speech(videos), strict=True)
    x = pd.DataFrame(
        np.hstack([speech, encoders.text(list(words)), encoders.frames(videos), moves(encoders, videos)])
    )
    x = x.rename(columns=str).assign(words=words)
    columns = make_column_transformer(
        (TfidfVectorizer(ngram_range=(1, 2)), "words"), remainder=StandardScaler()
    )
    model = make_pipeline(columns, RidgeCV(np.logspace(-1, 6, 22)))
    folds = KFold(min(10, len(labels)), shuffle=True, random_state=0)
    scores = cross_validate(
        model, x, labels, cv=folds, scoring=["neg_mean_squared_error", "neg_mean_absolute_error"]
    )
    print(pd.DataFrame(scores).filter(like="test").agg(["mean", "std"]))


if __name__ == "__main__":
    main()
