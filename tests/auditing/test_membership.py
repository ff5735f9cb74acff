"""Pooling the attacks over splits, on made-up scores whose leak is known."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from trajflow_core.auditing import FAIL, PASS, TOO_FEW
from trajflow_core.auditing.guarantee import explained, highest_auc, highest_tpr
from trajflow_core.auditing.membership import Trial, membership


def trials(people, splits, attacks=1, leak=0.0, habit=0.0, seed=0):
    """A trip each. `habit` is the spread of what a person scores under every model, member or not."""
    random, found = np.random.default_rng(seed), []
    own = random.normal(0, habit, (attacks, people))
    for _ in range(splits):
        group = random.permutation(people) % 3
        for member in group == np.arange(3)[:, None]:
            scores = own + random.normal(leak * member, 1, own.shape)
            found.append(Trial(member, dict(enumerate(scores))))
    return found


def by_person(found):
    return membership(found, np.arange(len(found[0].member)))[0]["person_auc"]


def test_the_figure_is_the_auc_corrected_by_the_model_that_saw_neither_group():
    found = trials(60, 1, leak=0.5, habit=2)

    def auc(model, members, outsiders):
        both = found[members].member | found[outsiders].member
        return roc_auc_score(found[members].member[both], found[model].scores[0][both])

    corrected = [auc(i, i, j) - auc(3 - i - j, i, j) + 0.5 for i in range(3) for j in range(3) if i != j]
    attacks = membership(found, np.arange(60))[1]
    assert attacks["person_auc"][0].value == pytest.approx(np.mean(corrected), abs=1e-4)


def test_groups_that_differ_for_no_fault_of_a_model_are_no_leak():
    group = np.arange(60) % 3
    score = group + np.random.default_rng(0).random(60)
    found = by_person([Trial(group == own, {"any": score}) for own in range(3)])
    assert (found.value, found.verdict) == (pytest.approx(0.5, abs=0.01), PASS)


def test_a_known_leak_is_measured_and_more_splits_narrow_its_interval():
    one, many = (by_person(trials(59, splits, leak=0.7)) for splits in (1, 8))
    assert many.low < norm.cdf(0.7 / 2**0.5) < many.high and many.verdict == FAIL
    assert many.high - many.low < 0.6 * (one.high - one.low)


def test_repeating_one_split_does_not_pass_for_more_people():
    found = trials(59, 1)
    assert by_person(found * 5)[:3] == pytest.approx(by_person(found)[:3], abs=2e-4)


def test_the_best_of_nine_attacks_seldom_takes_a_model_with_no_leak_past_the_limit():
    """The hardest case: independent attacks, few people and one split."""
    found = [by_person(trials(59, 1, attacks=9, seed=seed)) for seed in range(60)]
    assert sum(one.is_past_limit for one in found) <= 3
    assert sum(one.verdict == FAIL for one in found) <= 1
    assert np.mean([one.value for one in found]) == pytest.approx(0.5, abs=0.03)


def test_the_rate_at_one_false_positive_in_100_needs_100_outsiders():
    few, many = (membership(trials(people, 2), np.arange(people))[0] for people in (147, 900))
    assert few["person_caught"].value is None and few["person_caught"].verdict == TOO_FEW
    assert many["person_caught"].value == pytest.approx(0.01, abs=0.01)
    assert {finding.verdict for finding in many.values()} == {PASS}


@pytest.mark.parametrize(("epsilon", "delta"), [(0.5, 1e-3), (4, 1e-6)])
def test_the_ceiling_on_auc_is_the_area_under_that_on_tpr(epsilon, delta):
    fpr = np.linspace(0, 1, 5001)
    area = np.trapezoid([highest_tpr(epsilon, delta, rate) for rate in fpr], fpr)
    assert highest_auc(epsilon, delta) == pytest.approx(area, abs=1e-5)


def test_the_default_guarantee_in_words():
    words = " ".join(explained(4, 1e-6))
    assert all(figure in words for figure in ("54.6 times", "1 in 1,000,000", "98.3%", "54.6%"))
