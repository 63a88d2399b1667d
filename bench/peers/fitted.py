"""What is done with cross-validated scikit-learn models: explaining them, and fitting a final one.

Usage: fitted.py train|explain|fit LABELS [--model ridge|forest]

It works in a study's folder, on samples.csv, features.csv and folds.csv. `train` is not timed: it stores
each fold's model and test errors, as a run of ours has. `explain` takes four permutations of each feature
in each fold, as ours takes four donors. `fit` takes its scores and intervals from the stored errors.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness"]
TRAITS += ["neuroticism", "negative_emotionality"]
STORE = Path("peer")


def learner(name: str) -> BaseEstimator:
    if name == "ridge":
        return make_pipeline(StandardScaler(), Ridge(alpha=100))
    from sklearn.ensemble import RandomForestRegressor  # here, so that ridge does not wait for it

    return RandomForestRegressor(100, min_samples_leaf=5, max_features=0.33, random_state=0)


def train(name: str, x: pd.DataFrame, y: pd.DataFrame, person: pd.Series) -> None:
    STORE.mkdir(exist_ok=True)
    errors = []
    for number, fold in pd.read_csv("folds.csv").groupby("fold"):
        known, tested = (fold.loc[fold["part"] == part, "sample"] for part in ["train", "test"])
        model = learner(name).fit(x.loc[known].to_numpy(), y.loc[known].to_numpy())
        joblib.dump((model, tested.to_numpy()), STORE / f"{number}.joblib")
        error = model.predict(x.loc[tested].to_numpy()) - y.loc[tested]
        errors.append(error.assign(fold=number, person=person[tested]))
    pd.concat(errors).to_pickle(STORE / "errors.pickle")


def explain_fold(x: pd.DataFrame, y: pd.DataFrame, person: pd.Series, path: Path) -> pd.DataFrame:
    from sklearn.inspection import permutation_importance  # here, so that fit does not wait for it

    model, tested = joblib.load(path)
    _, first, owner, counts = np.unique(
        person[tested].to_numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    targets = list(y.columns)

    def scores(model: BaseEstimator, rows: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        sums = np.zeros((len(counts), len(targets)))
        np.add.at(sums, owner, model.predict(rows))
        mse = ((sums / counts[:, None] - truth[first]) ** 2).mean(axis=0)
        return dict(zip(targets, -mse, strict=True))

    with sklearn.config_context(assume_finite=True):
        rows, truth = x.loc[tested].to_numpy(), y.loc[tested].to_numpy()
        found = permutation_importance(model, rows, truth, scoring=scores, n_repeats=4, random_state=0)
    return pd.DataFrame({target: found[target].importances_mean for target in targets}, x.columns)


def explain(x: pd.DataFrame, y: pd.DataFrame, person: pd.Series) -> None:
    with ProcessPoolExecutor(2) as pool:
        folds = pd.concat(pool.map(partial(explain_fold, x, y, person), sorted(STORE.glob("*.joblib"))))
    print(folds.groupby(level=0).agg(["mean", "sem"]).to_csv())


def fit(x: pd.DataFrame, y: pd.DataFrame) -> None:
    model, _ = joblib.load(STORE / "1.joblib")
    errors = pd.read_pickle(STORE / "errors.pickle")
    mse = (errors.groupby(["fold", "person"]).mean() ** 2).groupby("fold").mean().mean()
    card = {"mse": mse.to_dict(), "margin": errors[y.columns].abs().quantile(0.9).to_dict()}
    joblib.dump((clone(model).fit(x.to_numpy(), y.to_numpy()), card), "final.joblib")
    print(json.dumps(card))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["train", "explain", "fit"])
    parser.add_argument("labels")
    parser.add_argument("--model", default="ridge")
    args = parser.parse_args()
    person = pd.read_csv("samples.csv", index_col="sample")["participant"]
    x = pd.read_csv("features.csv", index_col="sample", engine="pyarrow").loc[person.index].astype(float)
    labels = pd.read_csv(args.labels, index_col=0)
    y = labels.loc[person, [name for name in TRAITS if name in labels]].set_axis(person.index)
    if args.work == "train":
        train(args.model, x, y, person)
    elif args.work == "explain":
        explain(x, y, person)
    else:
        fit(x, y)


if __name__ == "__main__":
    main()
