from dataclasses import replace

import pandas as pd
import pytest
from files.rides import two_rides

from trajflow_core import Requests, TrajFlowError, read_trips


def test_single_values_fill_every_row():
    rows = Requests.of(mode=pd.Series(["BUS", "CAR"], [7, 3]), duration=[60, None], date="2024-04-06").rows
    assert rows["mode"].tolist() == ["BUS", "CAR"] and rows["duration"][0] == 60
    assert rows["date"].tolist() == [pd.Timestamp("2024-04-06")] * 2
    assert len(Requests.of(mode="CAR")) == 1


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"modes": ["CAR"]}, "no column 'modes'. They have mode."),
        ({"when": [1]}, "They have trip_id, .*depart"),
        ({"mode": ["CAR"], "duration": [1, 2]}, "one length"),
        ({"depart": ["08:30"]}, "seconds since 1970"),
        ({"depart": pd.to_datetime(["2024-04-06"])}, "seconds since 1970"),
        ({"depart": [1.7e12]}, "years 1901"),
        ({"date": "06/04/2024"}, "dates like"),
        ({"date": "2300-01-01"}, "not 2300"),
        ({"from_hour": 900, "to_hour": 900}, "within 0 to 48"),
    ],
)
def test_mistakes_are_refused(columns, message):
    with pytest.raises(TrajFlowError, match=message):
        Requests.of(**columns)


def test_filling_keeps_a_rows_own_date_and_time():
    requests = Requests.of(
        date=["2024-04-06", None, None], from_hour=[None, 8, None], to_hour=[None, 8, None]
    )
    rows = requests.filled(date="2024-05-01", from_hour=7, to_hour=9).rows
    assert rows["date"].dt.month.dropna().to_dict() == {0: 4, 2: 5}
    assert rows["from_hour"].tolist() == [7, 8, 7]
    assert requests.filled(depart=1e9).rows["depart"].notna().tolist() == [False, False, True]


def test_like_checks_its_trips():
    trips = read_trips(two_rides())
    with pytest.raises(TrajFlowError, match="times that rise"):
        Requests.like(replace(trips, time=-trips.time))
    with pytest.raises(TrajFlowError, match="not a DataFrame"):
        Requests.like(two_rides())
