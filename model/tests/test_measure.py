import sys

import pytest

from trainer import measure
from trainer.corpus import Row


def test_the_mean_is_over_sources_not_rows():
    rows = [Row("", 1, "result", "big")] * 3 + [Row("", 1, "result", "small")]
    assert "| Mean over sources |  |  | 50.0% |" in measure.by_source(rows, {"x": [True, True, True, False]})


def test_a_scanner_that_stops_early_is_an_error():
    with pytest.raises(ValueError, match="answered 0 of 1 rows"):
        measure.flags([sys.executable, "-c", "pass"], [("text", "result")])
