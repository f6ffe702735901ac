import pytest

import coursekit as ck

SHAPES = {
    "banknote": (200, 7),
    "prostate": (102, 6034),
    "blood_pressure": (1517, 10),
    "khan": (83, 2310),
    "hitters": (263, 20),
    "carseats": (400, 11),
    "penguins": (333, 8),
}


@pytest.mark.parametrize("name", ck.datasets.__all__)
def test_each_call_returns_the_whole_data_whatever_an_earlier_caller_did(name):
    load = getattr(ck.datasets, name)
    edited = load()
    edited.iloc[0, -1] = edited.iloc[0, -1] * 2
    edited.columns.name = "edited"
    fresh = load()
    assert fresh.iloc[0, -1] != edited.iloc[0, -1]
    assert fresh.columns.name is None
    assert fresh.shape == SHAPES[name]
    assert fresh.notna().to_numpy().all()
