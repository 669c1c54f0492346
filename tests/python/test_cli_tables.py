"""Tables of text, read and written by the program."""

import csv
import hashlib
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from program import noise, peak_megabytes, recording, refused, sigmill, sigmill_json

NAN = np.nan


def save(text, name="in.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def read(text, *words, name="in.csv"):
    """What `info` says, with the samples as rows under "rows"."""
    facts = sigmill_json("info", save(text, name), *words)
    sigmill("run", name, "out.npy", "--force", "--device", "cpu", *words)
    return facts | {"rows": np.load("out.npy").T}


def assert_read(facts, rows, warning=None, **wanted):
    np.testing.assert_array_equal(facts["rows"], np.array(rows, float), strict=True)
    assert {key: facts.get(key) for key in wanted} == wanted
    assert len(facts["warnings"]) == (warning is not None), facts["warnings"]
    assert warning is None or warning in facts["warnings"][0]


EXAMPLES = """0.csv DS1052E.csv DS1054Z-A.csv DS1102D-A.csv DS1204B-F.csv rs_rtp_05.Wfm.csv
    short.lvm OpenBCI-RAW-2016-07-27_14-10-53.txt OpenBCI_GUI-v6-blinks-first3000.txt
    sensor_data.csv"""


@pytest.mark.parametrize("name", EXAMPLES.split())
def test_examples_match_pandas(name):
    wanted = json.loads(recording("expected.json").read_text())["files"][f"csv/{name}"]
    facts = sigmill_json("info", recording(f"csv/{name}"), "--stats", "--device", "cpu")
    assert (facts["channels"], facts["samples"]) == (wanted["channels"], wanted["samples"])
    assert facts["sample_rate"] == pytest.approx(wanted["sample_rate"], rel=1e-12)
    assert facts["skip_lines"] == wanted["lines_before_data"]
    assert facts["channel_names"] == (wanted["channel_names"] or facts["channel_names"])
    units = wanted["units"] or ""
    assert facts["units"] == ([units] * facts["channels"] if isinstance(units, str) else units)
    for own, other in zip(facts["stats"], wanted["stats"], strict=False):
        assert {key: own[key] for key in other} == pytest.approx(other, rel=1e-12)
    warnings = " ".join(facts["warnings"])
    assert ("uneven" in warnings) == (name in ("0.csv", "sensor_data.csv") or "GUI" in name)
    assert ("cut off" in warnings) == ("note" in wanted)


PLAIN = "time,a,b\n0,1.5,-2\n0.5,2.25,1234.5\n1,3,4\n"
ROWS = [[1.5, -2], [2.25, 1234.5], [3, 4]]
GERMAN = PLAIN.replace(",", ";").replace(".", ",")

SAME = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", " | "),
    "aligned": "  time  a \tb\n  0   1.5 -2 \n0.5\t\t2.25   1234.5\n 1 3 4\n",
    "padded": PLAIN.replace(",", ",\t "),
    "decimal commas": GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas in quotes": 'time,a,b\n0,"1,5",-2\n"0,5","2,25","1234,5"\n1,3,4\n',
    "thousands": PLAIN.replace("1234.5", '"1,234.5"'),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "typographic minus": PLAIN.replace("-", "\u2212"),
    "exponents": PLAIN.replace("1.5", "+15E-1").replace("2.25", ".225e+001"),
    "byte-order mark": "\ufeff" + PLAIN.replace("time", '"time"'),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "crcrlf": PLAIN.replace("\n", "\r\r\n"),
    "no last line end": PLAIN[:-1],
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n  \n,,\n"),
    "trailing separators": PLAIN.replace("\n", ", ,\n"),
    "leading separators": "," + PLAIN[:-1].replace("\n", "\n,"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in PLAIN.split()),
    "titles": 'sep=,\nRun 7; rig 2\n2024-01-31\n1000\nGain,2,3\n"a\nb",\n\n' + PLAIN,
    "comments": "# by logger 2\n" + PLAIN.replace("\n1,", '\n% pause, 5" on\n// again\n1,'),
    "commented header": "# Run 7\n# " + PLAIN.replace(",", " "),
    "groups": ",left,right\n" + PLAIN,
    "filled groups": "Details,Values,\n" + PLAIN.replace("time", "Time (s)"),
    "dashes for units": PLAIN.replace("b\n", "b\n,-,-\n"),
    "a rule": PLAIN.replace("b\n", "b\n----,----,----\n"),
    "single quotes": "'time','a','b'\n'0:00.0',1.5,-2\n'0:00.5',2.25,1234.5\n'0:01.0',3,4\n",
    "a title like AIFF's header": "FORMAT,2\n" + PLAIN,
    "time last": "a,b,Time\n1.5,-2,0\n2.25,1234.5,0.5\n3,4,1\n",
    "milliseconds": "time_ms,a,b\n0,1.5,-2\n500,2.25,1234.5\n1000,3,4\n",
    "unit of time": "t (µs),a,b\n0,1.5,-2\n5e5,2.25,1234.5\n1e6,3,4\n",
    "epoch": "timestamp,a,b\n1700000000000,1.5,-2\n1700000000500,2.25,1234.5\n1700000001000,3,4\n",
    "text": 'note,time,a,ok,b\nx,0,1.5,yes,-2\n"y, ""z""\nw",0.5,2.25,no,1234.5\n,1,3,yes,4\n',
    "accents": "time,a,b,place\n0,1.5,-2,Zürich\n0.5,2.25,1234.5,x\n1,3,4,y\n",
    "index": ",time,a,b\n0,0,1.5,-2\n1,0.5,2.25,1234.5\n2,1,3,4\n",
    "row names": '"time" "a" "b"\n"1" 0 1.5 -2\n"2" 0.5 2.25 1234.5\n"3" 1 3 4\n',
    "stated rate": "Sampling rate: 0.002 kHz\na,b\n1.5,-2\n2.25,1234.5\n3,4\n",
    "a stated rate in a sentence": "Sample Rate: 2 Hz. Linear.\na,b\n1.5,-2\n2.25,1234.5\n3,4\n",
    "a unit joined to the time": "TimeUS,a,b\n0,1.5,-2\n500000,2.25,1234.5\n1000000,3,4\n",
    "a unit inside the name": "time_ms_rel,a,b\n0,1.5,-2\n500,2.25,1234.5\n1000,3,4\n",
    "Fortran's exponents": PLAIN.replace("1.5", "0.15D+01"),
    "LabChart": "Interval=,0.5 s\n" + PLAIN.replace("time", "ChannelTitle="),
    "Rigol": "a,b,t0 =-1e-01, tInc = 5e-01,\n1.5,-2,,\n2.25,1234.5,,\n3,4,,\n",
    "stated interval": "Sample Interval (ms);500,0\na;b\n1,5;-2\n2,25;1234,5\n3;4\n",
}


@pytest.mark.parametrize("name", SAME)
def test_one_table_in_many_forms(name):
    assert_read(read(SAME[name]), ROWS, channel_names=["a", "b"], sample_rate=2)


@pytest.mark.parametrize("name", ["é 1.CSV", "in.tsv", "in.TXT", "in.dat", "in.log"])
def test_names_of_files(name):
    assert_read(read(PLAIN, name=name), ROWS, format="csv")


def test_an_option_makes_any_file_a_table():
    refused("info", save(PLAIN, "in.x"), status=1, naming="in.x")
    assert_read(read(PLAIN, "--separator", ",", name="in.x"), ROWS)
    np.save("in.npy", np.zeros(3))
    refused("info", "in.npy", "--decimal", "comma", status=1, naming="leave out --decimal")


@pytest.mark.parametrize(
    ("head", "names", "units"),
    [
        ("time,a (mV),b [furlong]", ["a (mV)", "b"], ["mV", "furlong"]),
        ("time,a (left),b[0]", ["a (left)", "b[0]"], ["", ""]),
        ("time,a,b\ns,°C,m/s^2", ["a", "b"], ["°C", "m/s^2"]),
        ("time,a,b\n(s),-,[nA]\n,Avg,Smp", ["a", "b"], ["", "nA"]),
        ("TIMESTAMP,a,b\nsec,Volts,RN\n,Min,Avg", ["a", "b"], ["Volts", "RN"]),
        ("Place,Values,\ntime,Temp (°C),Count", ["Temp (°C)", "Count"], ["°C", ""]),
        ("time,1,2", ["1", "2"], ["", ""]),
        ("Title\ntime,A,V", ["A", "V"], ["", ""]),
        ("x-axis,1,2\nsecond,Volt,Volt", ["1", "2"], ["Volt", "Volt"]),
        ("time,uptime,t", ["uptime", "t"], ["", ""]),
        ("Vertical Units,CH1:V,CH2:A\ntime,a,b", ["a", "b"], ["V", "A"]),
        ("Title,,", ["ch0", "ch1"], ["", ""]),
    ],
)
def test_names_and_units(head, names, units):
    facts = read(PLAIN.replace("time,a,b", head))
    assert_read(facts, ROWS, channel_names=names, units=units, sample_rate=2)


def test_missing_values():
    facts = read("a,b,c\n,1,\n2.5,NaN,\n#N/A,-inf,\n-999,OVER,\n", "--missing", "OVER")
    assert_read(facts, [[NAN, 1, NAN], [2.5, NAN, NAN], [NAN, -np.inf, NAN], [-999, NAN, NAN]])
    assert_read(read("a\n1\n-999.0\n", "--missing=-999"), [[1], [NAN]])
    assert_read(read("a\n1\n∞\n-∞\n"), [[1], [np.inf], [-np.inf]])
    assert_read(read('a\n1\n""\n3\n'), [[1], [NAN], [3]])


def test_a_title_with_spaces_leaves_empty_cells_between_tabs():
    facts = read("Gain 5\ntime\ta\tb\n0\t1.5\t\n1\t\t3.5\n2\t2\t\n")
    assert_read(facts, [[1.5, NAN], [NAN, 3.5], [2, NAN]], separator="tab")


@pytest.mark.parametrize(("unit", "step"), [("mm:ss", 2), ("hh:mm", 120)])
def test_the_heading_says_what_two_parts_of_a_time_are(unit, step):
    facts = read(f"Time ({unit}),a\n0:58,1.5\n1:00,2\n1:02,3\n")
    assert_read(facts, [[1.5], [2], [3]], sample_rate=1 / step)


def test_empty_rows_without_times():
    text = "a,b\n,\n1.5,2\n\n,\n3,4\n,\n"
    assert_read(read(text), [[1.5, 2], [3, 4]], "line 2 (the first of 2) is empty")
    assert_read(read(text, "--empty-rows", "skip"), [[1.5, 2], [3, 4]])
    assert_read(read(text, "--empty-rows", "nan"), [[NAN, NAN], [1.5, 2], [NAN, NAN], [3, 4]])
    assert_read(read("a\n1\n\n3\n\n", "--empty-rows", "nan"), [[1], [NAN], [3]])


def test_a_file_cut_anywhere_in_its_last_line():
    whole = "".join(f"{i / 4:.2f},{i % 3:.2f},{-i % 5 - 9:.3f}\n" for i in range(20))
    rows = np.loadtxt(io.StringIO(whole), delimiter=",")[:, 1:]
    for cut in range(2, len(whole.split()[-1]) + 1):
        facts = sigmill_json("info", save(whole[:-cut]))
        assert facts["samples"] == 19
        assert ["line 20 is cut off" in text for text in facts["warnings"]] == [True]
    assert_read(read(whole[:-1]), rows)


@pytest.mark.parametrize(
    ("text", "rows", "warning"),
    [
        (PLAIN + "Total,6.75,1236.5\nEnd\n", ROWS, "line 5 (the first of 2) ('Total') is taken"),
        (PLAIN.replace("\n0,", "\nGain,1,2\n0,"), ROWS, "line 2 ('Gain') is taken for a heading"),
        (PLAIN + "#1.5,7,8\n", ROWS, "line 5 has values"),
        (PLAIN.replace("0.5", ""), ROWS, "line 3 has no time"),
        (PLAIN.replace("0.5", "0.25"), ROWS, "from 0.25 s at line 3 to 0.75 s at line 4"),
        ("time,a\n0,7\n1,8\n" + PLAIN, ROWS, "line 2 has values, but all above line 5"),
        ("a\n1.5x\n2\n3\n", [[2], [3]], "line 2 ('1.5x') is taken for a heading"),
        ("1.5\non;2\non;3\non;4\n", [[2], [3], [4]], "line 1 ('1.5') is taken for a heading"),
        ("x,on,1.5\nERROR\ny,on,2\nz,off,3\n", [[2], [3]], "line 1 has values"),
        ("time,a\n1,5.5\n0.5,6\n0,7\n", [[5.5], [6], [7]], "run backwards"),
        ("time,a\n1,5.5\n1,6\n", [[5.5], [6]], "do not advance"),
        ("time,a\n100,5.5\n120,6\n140,7\n", [[5.5], [6], [7]], "give --time-unit"),
        ("Rate = 8 Hz\n" + PLAIN, ROWS, "line 1 states 8 Hz, but the times give 2 Hz"),
        ("a,b\n1.5 V,2\n2.5 V,3\n", [[2], [3]], "column 0 ('a') is left out"),
        ("who,a\nx,1.5\ny,2\nTotal,3.5\n", [[1.5], [2], [3.5]], "line 4 is read as samples"),
        ("a;b\n1,250;2,500\n3,125;4,000\n", [[1.25, 2.5], [3.125, 4]], "read as a fraction"),
        ("1,2,3\n.5,1.5,2.5\n.1,.2,.3\n", [[0.5, 1.5, 2.5], [0.1, 0.2, 0.3]], "for a heading"),
        ("0,1,2\n.5,1.5,2.5\n.1,.2,.3\n", [[0.5, 1.5, 2.5], [0.1, 0.2, 0.3]], "for a heading"),
        (
            "index,a\n" + "".join(f"{i},.5\n" for i in range(30) if i != 7),
            [[0.5]] * 29,
            "line 9 has an index",
        ),
    ],
)
def test_nothing_odd_passes_in_silence(text, rows, warning):
    assert_read(read(text), rows, warning)


LONG = "a,b,c\n" + "1.5,,2\n" * 3000


@pytest.mark.parametrize(
    ("text", "naming"),
    [
        (PLAIN.replace("2.25", "2.2x"), "line 3: '2.2x' in column 1 ('a') is not a number"),
        (PLAIN.replace("1.5", "OVER"), "line 2: 'OVER' in column 1 ('a')"),
        (PLAIN.replace("\n0,", "\nabout 0,"), "line 2: 'about 0' in column 0"),
        (PLAIN.replace(",4", ",(4)"), "line 4: '(4)'"),
        (PLAIN + "1.5,2\0,3\n", "line 5: is not UTF-8 text"),
        (PLAIN.replace("a", "°C").encode("cp1252"), "line 1: is not UTF-8 text"),
        pytest.param(LONG.encode() + b"1.5,\xfc,2\n", "line 3002: is not UTF-8", id="late Latin-1"),
        (PLAIN.replace("1.5", "1e999"), "line 2: '1e999'"),
        (PLAIN.replace("\n", "\r\n").replace("2.25,", ""), "line 3: has 2 of 3 cells"),
        (PLAIN.replace("1234", "1,234"), "line 3: has '234.5' after the table's 3 columns"),
        (PLAIN.replace("\n", ",\n").replace("1234", "1,234"), "line 3: has '234.5' after"),
        (GERMAN.replace(";", ","), "line"),
        ("a,b\n1,5,2,5\n3,5,4,25\n", "line 1: has 2 names for rows of 4 cells"),
        (GERMAN.replace("2,25", "2.25"), "line 3: '2.25' in column 1 ('a') has a decimal point"),
        ("a;b\n950;1\n1.200;2\n", "line 3: '1.200' could be a fraction or in thousands"),
        ("a\tb\n1,200\t1\n3,400\t2\n", "line 2: '1,200' could be a fraction or in thousands"),
        ("a;b\n0,5;1.200\n", "line 2: '1.200' in column 1 ('b') could be a fraction"),
        ("volts\n1 234,5\n2 345,6\n", "line 2: '1 234,5' could be two numbers or one"),
        ("volts\n1.234,5\n345,6\n", "line 2: '1.234,5' could be two numbers or one"),
        ("volts\n1,5\n7,25\n3,1\n", "line 2: '1,5' could be two numbers or one"),
        (PLAIN + PLAIN + "1.5,2,2\n", "line 5: 'a' in column 1"),
        ("a,b\n1.5,2\nERROR\n3,4\n5,6\n7,8\n", "line 3: has 1 of 2 cells"),
        ('a,b\n1.5,x\n2,y\n3,"z\n4,w\n5,"v"\n', "line 4: the quote before 'z'"),
        ("date,a\n01/02/2024,1.5\n02/02/2024,2\n", "line 2: '01/02/2024' could have its day"),
        ("date,a\n13/02/2024,1.5\n02/14/2024,2\n", "line 3: '02/14/2024' in column 0"),
        ("date,a\n2023-02-27,1.5\n2023-02-28,2\n2023-02-29,2\n", "is not a date"),
        pytest.param(LONG + "1.5,,x\n", "line 3002: 'x' in column 2", id="late"),
        ("time,a,b\n", "has no rows of numbers"),
        ("time,a\n0,x\n1,y\n", "has no column of samples"),
        (PLAIN.encode("utf-16"), "save the file as CSV in UTF-8"),
        ("", "is empty"),
    ],
)
def test_doubt_stops_the_reading(text, naming):
    refused("run", save(text), "out.npy", status=1, naming=naming)


@pytest.mark.parametrize(
    ("text", "words", "rows", "wanted"),
    [
        ("1,5\n7,25\n", "--decimal comma", [[1.5], [7.25]], {"separator": "none"}),
        ("1,5\n7,25\n", "--separator comma", [[1, 5], [7, 25]], {}),
        ("1,5\n7,05\n3\n", "", [[1.5], [7.05], [3]], {"decimal": "comma"}),
        ("a,b\n1,5\n7,25\n", "", [[1, 5], [7, 25]], {}),
        ("a;b\n950;1\n1.200;2\n", "--decimal comma", [[950, 1], [1200, 2]], {}),
        ("a;b\n950;1\n1.200;2\n", "--decimal point", [[950, 1], [1.2, 2]], {}),
        ("3:1.5\n2:4\n", "--separator :", [[3, 1.5], [2, 4]], {"separator": ":"}),
        ("7,8,9\n" + PLAIN, "--skip-lines 2", ROWS, {"header_line": 2}),
        ("time,a,b\ns,y,z\n" + PLAIN[9:], "--header-line 1", ROWS, {"channel_names": ["a", "b"]}),
        ("7,8\n1.5,2\n", "--header-line 1", [[1.5, 2]], {"channel_names": ["7", "8"]}),
        (PLAIN, "--header-line 0", ROWS, {"channel_names": ["ch0", "ch1"]}),
        (PLAIN, "--rate 8", ROWS, {"sample_rate": 8}),
        (PLAIN, "--time-unit ms", ROWS, {"sample_rate": 2000}),
        (PLAIN.replace("time", "q"), "--time-column q", ROWS, {"sample_rate": 2}),
        ("time,a\n0,1.5\n1,2\n", "--time-column none", [[0, 1.5], [1, 2]], {"sample_rate": None}),
        (PLAIN.replace("2.25", "x"), "--columns b", [[-2], [1234.5], [4]], {"sample_rate": 2}),
        ("time,a\n0,1.5\n1,2\n", "--columns 0-1", [[0, 1.5], [1, 2]], {}),
        ("x,y\n.1,2\n.3,3\n.2,4\n", "", [[0.1, 2], [0.3, 3], [0.2, 4]], {"sample_rate": None}),
        (",0,1\n0,1.5,2\n1,2.5,3\n2,1,1\n", "", [[1.5, 2], [2.5, 3], [1, 1]], {"header_line": 1}),
        (
            "Record Length,6,,0,1.5\nVertical Units,V,,0.5,2\n"
            + "".join(f",,,{i / 2},3\n" for i in range(2, 6)),
            "",
            [[1.5], [2], [3], [3], [3], [3]],
            {"sample_rate": 2, "units": ["V"]},
        ),
    ],
)
def test_options_and_what_needs_none(text, words, rows, wanted):
    assert_read(read(text, *words.split()), rows, **wanted)


@pytest.mark.parametrize(
    "words",
    [
        "--separator 55",
        "--decimal x",
        "--time-unit V",
        "--columns 3",
        "--time-column q",
        "--skip-lines 1 --header-line 2",
    ],
)
def test_bad_options(words):
    refused("info", save(PLAIN), *words.split(), status=1, naming=words.split()[0])


@pytest.mark.parametrize(
    ("times", "words", "step", "start"),
    [
        ("2024-02-28|2024-02-29|2024-03-01", "", 86400, "2024-02-28T00:00:00"),
        ("2023-12-31T23:59:59.75Z|2024-01-01T00:00:00Z", "", 0.25, "2023-12-31T23:59:59.75Z"),
        ("2024-03-31 01:30+01:00|2024-03-31 03:00+02:00", "", 1800, "2024-03-31T00:30:00Z"),
        ("01.02.2024;10:00:00,5|01.02.2024;10:00:01,0", "", 0.5, "2024-02-01T10:00:00.5"),
        ("1/12/24 11:59 PM|1/13/24 12:01 AM", "", 120, "2024-01-12T23:59:00"),
        ("01/02/2024|02/02/2024", "--date-order dmy", 86400, "2024-02-01T00:00:00"),
        ("01/02/2024|02/02/2024", "--date-order mdy", 31 * 86400, "2024-01-02T00:00:00"),
        ("01/02/2024 10:00|01/02/2024 10:01", "", 60, None),
        ("31-Jan-2024 10:00|Jan 31, 2024 10:02", "", 120, "2024-01-31T10:00:00"),
        ("23:59:58|00:00:00|00:00:02", "", 2, None),
        ("0 days 23:59:59.500000|1 days 00:00:00", "", 0.5, None),
        ("3/14/2024 10:00:00:125|3/14/2024 10:00:00:375", "", 0.25, "2024-03-14T10:00:00.125"),
        ("00:59.5|01:00.0", "", 0.5, None),
        ("45000,25|45000,5", "", 21600, None),
        ("1700000000100|1700000000350", "", 0.25, "2023-11-14T22:13:20.1Z"),
    ],
)
def test_dates(times, words, step, start, monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT")
    head = "date;time;a\n" if ";" in times else "date;a\n"
    text = head + "".join(f"{time};7\n" for time in times.split("|"))
    facts = sigmill_json("info", save(text), *words.split())
    assert (facts["channel_names"], facts["warnings"]) == (["a"], [])
    assert facts["sample_rate"] == pytest.approx(1 / step, rel=1e-15, abs=0)
    assert facts.get("start_time") == start


def test_rounded_times_are_even_and_a_drift_is_not():
    facts = sigmill_json("info", save("".join(f"{i / 44100:.6f},.5\n" for i in range(9000))))
    assert (facts["sample_rate"], facts["warnings"]) == (44100, [])
    times = np.cumsum(np.repeat([0.010, 0.011], 200))
    facts = sigmill_json("info", save("time,a\n" + "".join(f"{t:.3f},1\n" for t in times)))
    assert "uneven" in facts["warnings"][0]


def test_a_column_that_fills_late():
    rows = [[1.5, NAN, 2]] * 3000 + [[1, 7, 2]]
    assert_read(read(LONG[6:] + "1,7,2\n"), rows)
    assert_read(read(LONG + "1,stop,2\n"), np.array(rows)[:, ::2], channel_names=["a", "c"])


def test_numbers_round_as_python_does():
    random = np.random.default_rng(1)
    values = random.standard_normal(4000) * 10.0 ** random.integers(-30, 30, 4000)
    texts = [f"{v:{form}}" for v in values for form in (".18e", ".17g", ".7g", ".25f")]
    texts += ["9007199254740993", "9007199254740993.001", "4.9e-324", "1.7976931348623157e308"]
    # Within a long double's rounding of the middle between two doubles.
    texts += [f"{2**63 + 2048 * i + 1024 + i % 3 - 1}e0" for i in range(9)]
    texts += [
        f"{np.longdouble(v) + np.longdouble(np.spacing(v)) / 2!s}"[:20] for v in 1 + values % 1
    ]
    assert_read(read("a\n" + "\n".join(texts) + "\n"), [[float(text)] for text in texts])


def test_random_dialects():
    random = np.random.default_rng(2)
    for _ in range(12):
        separator, ending = random.choice([*",;\t|"]), random.choice(["\n", "\r\n", "\r"])
        mark, form = random.choice([".", ","]), random.choice([".4f", ".3e", ".9g"])
        shape = random.integers(3, 40), random.integers(1, 6)
        cells = [[f"{v:{form}}" for v in row] for row in random.standard_normal(shape) * 100]
        cells[-1][-1] = cells[-1][-1] if random.integers(2) else ""
        text = io.StringIO()
        quoting = random.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        out = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=int(quoting))
        out.writerows([["Bench 4"], ["Probe", "10"], []][: random.integers(4)])
        out.writerow(["Time (s)", *(f"c{i}" for i in range(shape[1])), "state"])
        for i, row in enumerate(cells):
            out.writerow([*(c.replace(".", mark) for c in [f"{i / 8}", *row]), "a; b, c"])
        rows = [[float(cell or "nan") for cell in row] for row in cells]
        assert_read(read(text.getvalue()), rows, sample_rate=8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_written_numbers_read_back_exactly(dtype):
    random = np.random.default_rng(3)
    x = (noise(3, 50000, float) * 10.0 ** random.integers(-25, 25, (3, 50000))).astype(dtype)
    x[:, :4] = [[0, -0.0, NAN, np.inf], [0.1, 1e-5, 1e15, 100], [-np.inf, 9.999999e9, 1, 123456]]
    np.save("x.npy", x)
    sigmill("run", "x.npy", "x.csv", "--rate", 44100, "--device", "cpu")
    lines = Path("x.csv").read_text().splitlines()
    assert lines[:2] == ["time,ch0,ch1,ch2", "0,0,0.1,-inf"]
    written = np.loadtxt(lines[1:], delimiter=",").T
    np.testing.assert_array_equal(written[0], np.arange(50000) / 44100)
    np.testing.assert_array_equal(written[1:].astype(dtype), x)
    # More values than are held in memory, from either side of that edge.
    sigmill("run", "x.csv", "y.npy", "--from", 0.9, "--channels", "2,0", "--device", "cpu")
    np.testing.assert_array_equal(np.load("y.npy"), written[[3, 1], 39690:])


@pytest.mark.parametrize(("name", "separator"), [("o.csv", ","), ("o.TSV", "\t"), ("o.txt", "\t")])
def test_written_names_stay_text(name, separator):
    source = 'time,=1+1,"a,""b""",c (V),-d [°C]\n0,1,2,3,4\n0.5,5,6,7,8\n1,9,9,9,9\n'
    sigmill("run", save(source), name, "--from", 0.5)
    with open(name, encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter=separator))
    assert rows[:2] == [["time", "'=1+1", 'a,"b"', "c (V)", "'-d [°C]"], ["0.5", *"5678"]]
    facts = sigmill_json("info", name)
    assert facts["channel_names"] == ["=1+1", 'a,"b"', "c (V)", "-d"]
    assert (facts["units"], facts["sample_rate"]) == (["", "", "V", "°C"], 2)


def test_pipes():
    done = sigmill("run", "-", "-", "--decimal", "comma", "--format", "csv", input=GERMAN)
    assert done.stdout == PLAIN


def test_writing_without_a_rate():
    assert sigmill("run", save("a,b\n1.5,\n"), "-", "--format", "csv").stdout == "a,b\n1.5,nan\n"
    sigmill("run", save("7,8\n1.5,2\n3,4\n"), "o.csv", "--header-line", 1)
    facts = read(Path("o.csv").read_text())
    assert_read(facts, [[1.5, 2], [3, 4]], channel_names=["7", "8"])
    refused("run", "in.csv", "p.csv", "--dtype", "int16", status=1, naming="cannot hold int16")
    refused("run", "in.csv", "in.csv", "--force", status=1, naming="in.csv")


def test_every_command_takes_a_table():
    x = noise(2, 3000, float)
    np.save("in.npy", x)
    sigmill("run", "in.npy", "in.csv", "--rate", 1000)
    for command, out, *words in [
        ("psd", "o.npy"),
        ("envelope", "o.npy", "--width", 7),
        ("peaks", "o.csv", "--height", 2),
        ("run", "o.wav", "lowpass:50"),
        ("plot", "o.png", "--title", "x"),
    ]:
        digests = set()
        for source in "in.npy", "in.csv":
            sigmill(command, source, out, *words, "--rate", 1000, "--force", "--device", "cpu")
            digests.add(hashlib.sha1(Path(out).read_bytes()[-1000:]).digest())
        assert len(digests) == 1, command


def test_memory_does_not_grow():
    peaks = []
    for rows in 100_000, 300_000:
        save("a,b,c,d,e,f,g,h\n" + "1,2,3,4,5,6,7,8\n" * rows)
        words = "run", "in.csv", "o.npy", "--force", "--chunk", 8192, "--device", "cpu"
        peaks.append(peak_megabytes(*words))
    assert peaks[1] < peaks[0] + 5


def test_limits():
    refused("info", save("1.5," * 70000 + "\n"), status=1, naming="cells")
    save("a,b\n" + "1.5,2\n" * 100_000)
    elsewhere = os.environ | {"TMPDIR": "absent"}
    assert sigmill("info", "in.csv", env=elsewhere).stdout
    refused("run", "in.csv", "o.npy", status=1, naming="TMPDIR", env=elsewhere)
