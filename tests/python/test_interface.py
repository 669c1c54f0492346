"""Nothing that a release has promised to scripts disappears."""

import pytest
from interface import LISTS, RECORDS, promises, text_of


@pytest.mark.parametrize("record", LISTS)
def test_all_that_was_recorded_is_still_there(record):
    recorded = promises((RECORDS / record).read_text())
    assert recorded
    assert recorded - promises(text_of(record)) == set()
