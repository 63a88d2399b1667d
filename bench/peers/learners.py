"""What a few lines of scikit-learn predict, on traitfold's folds.

Usage: learners.py FOLDS LABELS OUT FEATURES... [--texts SAMPLES] [--workers N]

LABELS has the traits of each participant, or of each sample. Each learner is fitted on the training and
validation people together, and on each person's mean where labels are per person. OUT gets the test
predictions in the form that `traitfold evaluate` reads, and each learner's skill is printed.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.svm import SVR

TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness"]
TRAITS += ["neuroticism", "negative_emotionality", "emotional_stability"]
ALPHAS = np.logspace(-1, 6, 22)


def read_labels(path: str) -> pd.DataFrame:
    y = pd.read_csv(path, index_col=0)
    return y[[name for name in TRAITS if name in y]].rename(columns={"neuroticism": "negative_emotionality"})


def predict(x: pd.DataFrame, y: pd.DataFrame, texts: pd.Series | None, fold: pd.DataFrame) -> pd.DataFrame:
    unit = y.index.name
    tested = fold[fold["part"] == "test"]
    known, new = fold.loc[fold["part"] != "test", unit].unique(), tested[unit].unique()
    owner = fold.set_index("sample", drop=False)[unit]
    rows = x.loc[owner.index].groupby(owner).mean()
    ranks = QuantileTransformer(n_quantiles=min(len(known), 100))
    trees = ExtraTreesRegressor(200, min_samples_leaf=5, max_features=0.3, random_state=0)
    learners = {
        "ridge": [StandardScaler(), RidgeCV(ALPHAS)],
        "ranks": [ranks, StandardScaler(), RidgeCV(ALPHAS)],
        "svr": [StandardScaler(), MultiOutputRegressor(SVR(C=0.5))],
        "trees": [trees],
    }
    mean, sd = y.loc[known].mean().to_numpy(), y.loc[known].std().to_numpy()
    z = (y.loc[known].to_numpy() - mean) / sd
    found = {
        name: make_pipeline(SimpleImputer(), *steps).fit(rows.loc[known], z).predict(rows.loc[new])
        for name, steps in learners.items()
    }
    if texts is not None:
        words = texts.loc[owner.index].groupby(owner).agg(" ".join)
        tfidf = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True)
        model = make_pipeline(tfidf, RidgeCV(ALPHAS))
        found["tfidf"] = model.fit(words.loc[known], z).predict(words.loc[new])
    found["average"] = np.mean(list(found.values()), axis=0)
    tables = [
        pd.DataFrame(values * sd + mean, new, y.columns)
        .loc[tested[unit]]
        .assign(model=f"peer-{name}", fold=fold["fold"].iloc[0], sample=tested["sample"].to_numpy())
        for name, values in found.items()
    ]
    return pd.concat(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["folds", "labels", "out"]:
        parser.add_argument(name)
    parser.add_argument("features", nargs="+")
    parser.add_argument("--texts")
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    x = pd.concat([pd.read_csv(path, index_col="sample") for path in args.features], axis=1)
    y = read_labels(args.labels)
    texts = pd.read_csv(args.texts, index_col="sample")["transcript"].fillna("") if args.texts else None
    folds = [fold for _, fold in pd.read_csv(args.folds).groupby("fold")]
    with ProcessPoolExecutor(args.workers) as pool:
        found = pd.concat(pool.map(partial(predict, x, y, texts), folds))
    found.melt(["model", "fold", "sample"], var_name="target").to_csv(args.out, index=False)
    errors = (found[y.columns] - y.loc[found.index].to_numpy()) ** 2
    print((1 - errors.groupby(found["model"].to_numpy()).mean() / y.var()).mean(axis=1).round(3).to_string())


if __name__ == "__main__":
    main()
