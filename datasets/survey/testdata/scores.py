"""Prints each scale's alpha and scores as JSON, for raw answers on standard input and a key table."""

import json
import sys

import pandas as pd

key = pd.read_csv(sys.argv[1], index_col="item")
answers = pd.read_csv(sys.stdin).filter(like="bfi").set_axis(key.index, axis=1)
answers.loc[:, key.reversed == 1] = 6 - answers.loc[:, key.reversed == 1]
result = {}
for name, items in [*key.groupby("domain"), *key.groupby("facet")]:
    scale, k = answers[items.index], len(items)
    covariance = scale.cov().to_numpy()
    result[name] = {
        "Alpha": k / (k - 1) * (1 - covariance.trace() / covariance.sum()),
        "Scores": scale.mean(axis=1).where(scale.count(axis=1) >= 0.75 * k, -1).tolist(),
    }
json.dump(result, sys.stdout)
