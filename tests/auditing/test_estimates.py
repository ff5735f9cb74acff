import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve
from town import town

from trajflow_core.auditing import FAIL, PASS, TOO_FEW, Finding
from trajflow_core.auditing.estimates import ROC, Estimate, bootstrap_weights
from trajflow_core.auditing.targets import Group
from trajflow_core.files import read_dataset


@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "no ties"])
def test_figures_agree_with_scikit_learn(decimals):
    positive = np.arange(900) < 400
    scores = np.random.default_rng(0).normal(1.5 * positive).round(decimals)
    roc = ROC(scores, positive, bootstrap_weights(np.arange(900) // 5))
    false, true, _ = roc_curve(positive, scores, drop_intermediate=False)
    assert roc.auc()[0] == pytest.approx(roc_auc_score(positive, scores), abs=1e-4)
    assert roc.tpr_at(0.01)[0] == pytest.approx(true[false <= 0.01].max(), abs=1e-4)


def test_intervals_count_people_not_trips():
    """Fifty identical trips of each person tell no more than one, whose error Mann and Whitney gave."""
    person = np.repeat(np.arange(80), 50)
    scores = np.random.default_rng(0).normal(size=80)[person]
    _, low, high = Estimate.of(ROC(scores, person < 40, bootstrap_weights(person)).auc(), 80)
    assert high - low == pytest.approx(2 * 2.576 * np.sqrt(81 / (12 * 40 * 40)), rel=0.15)


@pytest.mark.parametrize(
    ("estimate", "reference", "limit", "people", "verdict"),
    [
        ((0.52, 0.47, 0.58), 0.5, 0.6, 50, PASS),
        ((0.52, 0.40, 0.66), 0.5, 0.6, 50, TOO_FEW),
        ((0.65, 0.45, 0.85), 0.5, 0.6, 50, TOO_FEW),
        ((0.65, 0.55, 0.75), 0.5, 0.6, 50, FAIL),
        ((0.50, 0.50, 0.50), 0.5, 0.6, 9, TOO_FEW),
        ((0.10, 0.05, 0.15), 1.0, 0.2, 50, FAIL),
        ((0.80, 0.70, 0.90), 1.0, 0.2, 50, PASS),
    ],
)
def test_verdicts(estimate, reference, limit, people, verdict):
    assert Finding.judged(Estimate(*estimate), reference, limit, people).verdict == verdict


def test_no_busy_person_fills_a_sample():
    person = np.r_[np.zeros(300, int), np.repeat(np.arange(1, 21), 10)]
    group = Group(read_dataset(town(500)), person)
    assert np.bincount(group.sample(210, 10).person).tolist() == [10] * 21
    assert group.sample(50).trips.table.equals(group.sample(50).trips.table)
