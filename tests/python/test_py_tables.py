"""Tables of text in Python."""

import pickle
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import sigmill
from program import noise

GERMAN = "Lauf 7\nZeit (ms);a [°C];b;Ort\n0;1,5;;x\n500;1.234,25;-999;y\n1000;3;4e-40;z\n"


def save(text, name="é 1.CSV"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_opening_a_table():
    table = sigmill.open(save(GERMAN))
    assert (table.format, table.rate, table.dtype) == ("csv", 2, np.float64)
    assert (table.channel_names, table.units) == (("a", "b"), ("°C", ""))
    assert (table.details["separator"], table.details["decimal"]) == ("semicolon", "comma")
    np.testing.assert_array_equal(table, [[1.5, 1234.25, 3], [np.nan, -999, 4e-40]])


def test_options_last_through_a_selection_and_a_pickle():
    table = sigmill.open(save(GERMAN), columns=[1, "b"], time_column=0, time_unit="s", missing=-999)
    for copy in table.select("b"), pickle.loads(pickle.dumps(table.select("b"))):
        assert copy.rate == 0.002
        np.testing.assert_array_equal(copy, [[np.nan, np.nan, 4e-40]])


def test_messages_name_arguments():
    with pytest.raises(ValueError, match="separator='comma' for two, or decimal='comma' for one"):
        sigmill.open(save("1,5\n7,25\n"))
    with pytest.raises(ValueError, match="decimal is 'x'"):
        sigmill.open(save("1,5\n7,25\n"), decimal="x")
    with pytest.warns(sigmill.RecordingWarning, match="line 3 .* empty_rows='nan'"):
        sigmill.open(save("a\n1\n\n2\n"))


def test_a_long_table_is_written_and_read_anywhere():
    x = noise(5, 40_000, float)
    np.save("x.npy", x)
    sigmill.open("x.npy", rate=30000.06).write("x.tsv")
    table = sigmill.open("x.tsv")
    assert table.rate == 30000.06
    np.testing.assert_array_equal(table[::-2, 39_000:100:-7], x[::-2, 39_000:100:-7])


def damaged_table(random):
    """Its text, and the value that each of its rows had in its last column."""
    separator = random.choice([*",;\t "])
    leads = [[], ["{time}"], ["on"], ["2024-01-31T10:00:{row:02}", "ok", "on"], ["{row}", "7.5"]]
    lead = leads[random.integers(len(leads))]
    values = random.permutation(900)[: random.integers(6, 40)] + 0.25
    rows = [
        [*(cell.format(time=row / 8, row=row) for cell in lead), str(value)]
        for row, value in enumerate(values)
    ]
    names = [f"c{i}" for i in range(len(lead) + 1)]
    at = random.integers(len(rows))
    row = rows[at]
    damages = [
        [["Restart"], row],
        [names, row],
        [[], names, row],
        [[*row, "3"]],
        [row[1:] or row],
        [["?", *row[1:]]],
        [[*row[:-1], row[-1] + "x"]],
        [[*row[:-1], '"' + row[-1]]],
        [['"' + row[0], *row[1:]]],
    ]
    rows[at : at + 1] = damages[random.integers(len(damages))]
    head = [["Bench"], [], names][random.integers(4) :]
    return "".join(separator.join(cells) + "\n" for cells in head + rows), values


def test_damage_never_loses_a_row_in_silence():
    random = np.random.default_rng(4)
    outcomes = Counter()
    for _ in range(500):
        text, values = damaged_table(random)
        with warnings.catch_warnings():
            warnings.simplefilter("error", sigmill.RecordingWarning)
            try:
                last = sigmill.open(save(text))[-1]
            except (ValueError, sigmill.RecordingWarning) as message:
                outcomes[type(message)] += 1
                continue
        assert last.tolist() == values.tolist(), text
        outcomes["read"] += 1
    assert len(outcomes) == 3
