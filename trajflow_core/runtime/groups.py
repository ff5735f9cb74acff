"""Numbering the distinct rows of some columns."""

import numpy as np
import pandas as pd


def groups_of(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, numbered from 0 in order of first appearance, and each group's first row."""
    group = np.zeros(len(columns[0]), np.int64)
    for position, column in enumerate(columns):
        codes, values = pd.factorize(column, use_na_sentinel=False)
        group = pd.factorize(group * len(values) + codes)[0] if position else codes
    return group, np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))
