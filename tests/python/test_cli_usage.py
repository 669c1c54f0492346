"""The command line itself: help, options, and the errors that every command shares."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import REPOSITORY, command, commands, devices, noise, refused, sigmill

RAW = "--raw int16 --channel-count"


def test_version_is_the_headers():
    header = (REPOSITORY / "include/sigmill/status.h").read_text()
    version = re.search(r'SGM_VERSION "(.*)"', header)[1]
    assert sigmill("--version").stdout == f"sigmill {version}\n"


def test_overview_lists_commands_and_stages():
    text = sigmill("--help").stdout
    for name in ["info", "run", "bench", "bandpass:LO,HI", "gaussian:SIGMA"]:
        assert f"\n  {name} " in text


@pytest.mark.parametrize("name", commands())
def test_help_fits_a_terminal(name):
    text = sigmill(name, "--help").stdout
    assert text.startswith(f"Usage: sigmill {name}")
    assert text == sigmill("help", name).stdout == sigmill("-h", name).stdout
    assert max(map(len, text.splitlines())) <= 80


def test_options_come_anywhere_in_either_form():
    samples = noise(3, 50)
    np.save("-in.npy", samples)
    sigmill("--channels=2", "run", "--dtype", "float64", "--", "-in.npy", "out.npy", "gain:2")
    np.testing.assert_array_equal(np.load("out.npy"), 2.0 * samples[2:], strict=False)
    assert np.load("out.npy").dtype == np.float64


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("", "no command"),
        ("smooth in.npy", "'smooth'"),
        ("run in.npy", "IN OUT"),
        ("info in.npy other.npy", "'other.npy'"),
        ("devices extra", "'extra'"),
        ("run in.npy out.npy --colour", "--colour"),
        ("run in.npy out.npy -xy", "-xy"),
        ("run in.npy out.npy --json", "--json"),
        ("run in.npy out.npy --force=yes", "--force=yes"),
        ("run in.npy out.npy --rate", "--rate"),
        ("run in.npy out.npy --rate fast", "--rate"),
        ("run in.npy out.npy --rate 0", "--rate"),
        ("run in.npy out.npy --rate nan", "--rate"),
        ("run in.npy out.npy --chunk 1.5", "--chunk"),
        ("run in.npy out.npy --chunk 1e30", "--chunk"),
        ("run in.npy out.npy --threads -1", "--threads"),
        ("run in.npy out.npy --dtype int7", "--dtype"),
        ("run in.npy out.npy --time-axis 2", "--time-axis"),
        ("run in.npy out.npy --from -1", "--from"),
        ("run in.npy out.npy --from 2 --to 1", "--from"),
        ("run in.npy out.npy --raw int16", "--channel-count"),
        ("run in.npy out.npy --channel-count 2", "--raw"),
        (f"run in.npy out.npy {RAW} 65537", "65536"),
        ("run in.npy out.npy --channels 1,,2", "--channels"),
        ("run in.npy out.npy --channels 2-1", "2-1"),
        ("run in.npy out.npy --device abacus", "abacus"),
        ("run in.npy out.npy sharpen:3", "sharpen"),
        ("run in.npy out.npy gain:much", "much"),
        ("run in.npy out.npy fir:1,edge=wrap", "wrap"),
        ("run in.npy out.npy fir:1,order=2", "order"),
        ("plot in.npy out.jpg", "out.jpg"),
        ("plot in.npy out.png --kind pie", "--kind"),
        ("plot in.npy out.png --width 1M", "--width"),
        ("envelope in.npy out.npy", "--width"),
        ("envelope in.npy out.csv --width 4", "out.csv"),
        ("envelope in.npy out.npy --width 0", "--width"),
        ("envelope in.npy out.npy --width 1048577", "1048576"),
        ("synth out.npy --seconds 1e300", "--seconds"),
        ("bench wavelet", "'wavelet'"),
        ("bench --candidate direct --all-candidates", "--all-candidates"),
        ("tune --layout diagonal", "--layout"),
    ],
)
def test_wrong_usage(words, naming):
    np.save("in.npy", noise(3, 100))
    refused(*words.split(), status=2, naming=naming)


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("info absent.wav", "absent.wav"),
        ("info .", "."),
        ("info in.dat", "--raw"),
        (f"info in.dat {RAW} 384", "20 "),
        ("run in.npy absent/out.npy", "absent/out.npy"),
        ("run in.npy in.dat", "--force"),
        ("run in.npy in.npy --force", "in.npy"),
        ("envelope in.npy ./in.npy --width 4 --force", "in.npy"),
        ("run in.npy out.wav", "rate"),
        ("run in.npy out.npy --from 1", "--rate"),
        ("run in.npy out.npy --rate 10 --from 11", "--from"),
        ("run in.npy out.npy --channels 0-3", "0 to 2"),
        ("run in.npy out.npy --channels 99999999999999999999", "0 to 2"),
        ("run in.npy out.npy --channels Cz", "'Cz'"),
        ("run in.npy out.npy lowpass:10,taps=9", "--rate"),
        ("run in.npy out.npy lowpass:50,taps=9 --rate 100", "50"),
        ("run in.npy out.npy highpass:10,taps=8 --rate 100", "odd"),
        ("run in.npy out.npy fir:@absent.txt", "absent.txt"),
        ("run in.npy out.npy fir:@in.npy", "1-D"),
        ("run in.npy out.npy fir:@in.dat", "line 1"),
        ("run in.npy out.npy gaussian:1000 --memory-limit 1k", "memory limit"),
    ],
)
def test_bad_input(words, naming):
    np.save("in.npy", noise(3, 100))
    Path("in.dat").write_bytes(bytes(7700))
    refused(*words.split(), status=1, naming=naming)
    np.testing.assert_array_equal(np.load("in.npy"), noise(3, 100))


def test_a_named_device_never_falls_back():
    np.save("in.npy", noise(1, 10))
    absent = [entry["name"] for entry in devices() if not entry["available"]]
    for name in ["cuda:99", *absent]:
        refused("run", "in.npy", "out.npy", "--device", name, status=1, naming=name.split(":")[0])


def test_names_reach_the_terminal_as_text():
    name = b"a\x1b[2J\xc2\x9b\xff\n\xc2\xb5.npy"
    shown = "a?[2J????\N{MICRO SIGN}.npy"
    np.save(os.fsdecode(name), noise(1, 10))
    assert shown in sigmill("info", name).stdout
    assert shown in sigmill("synth", name, "--seconds", 0, "--force").stderr
    refused(name, status=2, naming=shown)
    refused("info", b"x" + name, status=1, naming="[2J???")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_a_full_standard_output_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run(command("--help"), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"standard output" in done.stderr
