"""How well a classifier tells generated trips from real ones by their movement."""

import numpy as np
from threadpoolctl import threadpool_limits

FOLDS = 4
FEWEST_TRIPS = 20  # on each side


def suspicion(features: np.ndarray, generated: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Each trip's chance of being generated, by trees that saw no trip with its id. NaN if there are too few.

    A trip and its answer share an id. Were one seen, the trees would expect its label of the other.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import GroupKFold

    chances = np.full(len(generated), np.nan)
    if min(len(set(ids[generated])), len(set(ids[~generated]))) < FEWEST_TRIPS:
        return chances
    trees = HistGradientBoostingClassifier(max_iter=60, max_depth=4, early_stopping=False, random_state=0)
    with threadpool_limits(1, "openmp"):  # trees this small spend longer waiting for threads than working
        for seen, unseen in GroupKFold(FOLDS).split(features, groups=ids):
            trees.fit(features[seen], generated[seen])
            chances[unseen] = trees.predict_proba(features[unseen])[:, -1]
    return chances


def auc(ranks: np.ndarray, generated: np.ndarray) -> float:
    """The area under the ROC curve, from the ranks of the suspicions, counted from 1."""
    count = generated.sum()
    return (ranks[generated].mean() - (count + 1) / 2) / (len(ranks) - count)
