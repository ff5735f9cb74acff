import pandas as pd

REGION = "35.66,139.68,35.71,139.78"


def in_three(trips):
    """The trips of three separate groups of people."""
    group = pd.factorize(trips.table["user_id"])[0] % 3
    return [trips.take(group == number) for number in range(3)]
