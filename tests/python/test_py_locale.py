"""Files in a program that has set a locale."""

import locale
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sigmill
from fcs_files import fcs_bytes
from program import absent


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    if shutil.which("localedef"):
        words = "localedef", "-i", "tr_TR", "-f", "ISO-8859-9", folder / "tr_TR"
        subprocess.run(words, capture_output=True)
    if not (folder / "tr_TR" / "LC_NUMERIC").exists():
        absent("locales", "localedef could not make one")
    return folder


@pytest.fixture(autouse=True)
def _in_turkish(locales, monkeypatch):
    """It has a decimal comma, and there the lower case of I is not i."""
    monkeypatch.setenv("LOCPATH", str(locales))
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "tr_TR")
    assert locale.localeconv()["decimal_point"] == ","
    yield
    locale.setlocale(locale.LC_ALL, before)


def test_tables_have_their_own_numbers():
    Path("IN.TXT").write_text("TIME,a\n0.5,1.5e-300\n1,-INF\n1.5,0.12345678901234567890123\n")
    table = sigmill.open("IN.TXT")
    assert (table.rate, table.details["first_time"]) == (2, "0.5 s")
    table.write("out.csv")
    assert Path("out.csv").read_text() == "time,a\n0,1.5e-300\n0.5,-inf\n1,0.12345678901234568\n"
    assert locale.localeconv()["decimal_point"] == ","


@pytest.mark.parametrize(("name", "kind"), [("A.AIFF", "aiff"), ("A.SIGMF", "sigmf")])
def test_extensions_have_either_case(name, kind):
    Path("in.csv").write_text("time,a\n0,0.5\n1,0.25\n")
    sigmill.open("in.csv").write(name)
    assert sigmill.open(name).format == kind


def test_keywords_have_either_case():
    content = fcs_bytes(np.ones((2, 2), "u2"), {"$timestep": 0.5}, names=["a", "TIME"])
    Path("a.fcs").write_bytes(content.replace(b"$DATATYPE/I", b"$datatype/i"))
    found = sigmill.read_fcs("a.fcs")
    assert (found.time_channel, found.time_step) == (1, 0.5)
