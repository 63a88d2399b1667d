"""The twin of elasticnet or forest on a study with text, with scikit-learn, on traitfold's folds.

Usage: learners_text.py FOLDS LABELS OUT FEATURES... --texts SAMPLES --model NAME [--trials N] [--fold F...]

The n-grams are counted once, and stay sparse where that is quicker. Each fold keeps those that most of its
training samples have. The search and its storage are those of ridge.py.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from learners import read_labels
from ridge import learner, storage
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import StandardScaler


def tfidf(counts: sparse.csr_matrix, train: np.ndarray) -> sparse.csr_matrix:
    uses = counts[train].getnnz(axis=0)
    commonest = np.argsort(-uses)[:2000]
    kept = counts[:, commonest[uses[commonest] >= 5]]
    return TfidfTransformer(sublinear_tf=True).fit(kept[train]).transform(kept)


def standardise(x: sparse.csr_matrix, train: np.ndarray) -> sparse.csr_matrix:
    """Cuts at 3 SD, and scales. The learners need no centring."""
    raw = StandardScaler(with_mean=False).fit(x[train])
    centre, spread = raw.mean_[x.indices], 3 * raw.scale_[x.indices]
    x.data = x.data.clip(centre - spread, centre + spread)
    return StandardScaler(with_mean=False).fit(x[train]).transform(x)


def search(
    args: argparse.Namespace,
    table: pd.DataFrame,
    counts: list[sparse.csr_matrix],
    y: pd.DataFrame,
    fold: pd.DataFrame,
) -> float:
    number, rows = fold["fold"].iloc[0], table.index.get_indexer(fold["sample"])
    train, validation, test = (fold["part"].eq(part).to_numpy() for part in ["train", "validation", "test"])
    labels, numbers = y.loc[fold[y.index.name]].to_numpy(), table.iloc[rows]
    blocks = [tfidf(block[rows], train) for block in counts] + [numbers.fillna(numbers[train].mean())]
    x = standardise(sparse.hstack(blocks, format="csr"), train)
    x = x.astype(np.float32).toarray() if args.model == "forest" else x.tocsc()
    x_train, predictions = x[train], []

    def objective(trial: optuna.Trial) -> float:
        model = learner(args.model, trial)
        if args.model == "elasticnet":
            model.set_params(precompute=False)
        predictions.append(model.fit(x_train, labels[train]).predict(x))
        np.save(args.out / f"{number}-{trial.number}.npy", predictions[-1][~train])
        return float(((predictions[-1] - labels)[validation] ** 2).mean())

    sampler = optuna.samplers.TPESampler(seed=args.seed + int(number))
    study = optuna.create_study(storage=storage(args.out), sampler=sampler)
    study.optimize(objective, n_trials=args.trials)
    return float(((predictions[study.best_trial.number] - labels)[test] ** 2).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["folds", "labels", "out"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("features", nargs="+")
    parser.add_argument("--texts", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--fold", type=int, nargs="+")
    for name, default in {"trials": 10, "seed": 1, "workers": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    table = pd.concat([pd.read_csv(path, index_col="sample") for path in args.features], axis=1)
    texts = pd.read_csv(args.texts, index_col="sample")["transcript"].fillna("").loc[table.index]
    words = CountVectorizer(ngram_range=(1, 2), min_df=5)
    characters = CountVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=5)
    counts = [words.fit_transform(texts), characters.fit_transform(texts)]
    folds = [fold for n, fold in pd.read_csv(args.folds).groupby("fold") if not args.fold or n in args.fold]
    with ProcessPoolExecutor(args.workers) as pool:
        errors = list(pool.map(partial(search, args, table, counts, read_labels(args.labels)), folds))
    print(f"MSE {np.mean(errors):.4f}")


if __name__ == "__main__":
    main()
