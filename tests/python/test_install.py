"""The example, built in each way that an installed Sigmill offers."""

import os
import re
import shlex
import subprocess

import numpy as np
import pytest
from program import BUILD, REPOSITORY, sigmill
from scipy import signal

EXAMPLES = REPOSITORY / "examples"


def output_of(*words, **variables):
    return subprocess.check_output(words, text=True, env=os.environ | variables)


def assert_example_works(*words, **variables):
    peaks = re.findall(r": (\S+)", output_of(*words, **variables))
    response = signal.freqz(signal.firwin(129, 1000, fs=48000), worN=[200, 5000], fs=48000)[1]
    np.testing.assert_allclose(np.float64(peaks), np.abs(response), atol=2e-6)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_the_example_on_each_device(device):
    assert_example_works(BUILD / "examples" / "filter", device)


def test_the_gates_example_on_each_device(device):
    printed = re.findall(r": (\S+)", output_of(BUILD / "examples" / "gates", device))
    np.testing.assert_allclose(np.float64(printed), [0.5, 0.5, 0], atol=1e-6)


def test_the_spectrum_example_on_each_device(device):
    printed = re.findall(r": (\S+)", output_of(BUILD / "examples" / "spectrum", device))
    np.testing.assert_allclose(np.float64(printed), [440, 0.5, 5000, 0.02], rtol=1e-4)


def test_the_program_is_installed(prefix):
    assert output_of(prefix / "bin" / "sigmill", "--version") == sigmill("--version").stdout


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("man/man1/sigmill.1", "manual"),
        ("bash-completion/completions/sigmill", "completion bash"),
        ("zsh/site-functions/_sigmill", "completion zsh"),
        ("fish/vendor_completions.d/sigmill.fish", "completion fish"),
    ],
)
def test_the_manual_page_and_completion_are_installed(prefix, name, words):
    assert (prefix / "share" / name).read_text() == sigmill(*words.split()).stdout


@pytest.mark.parametrize("library", ["sigmill::sigmill", "sigmill::static"])
def test_find_package(prefix, library):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSIGMILL_LIBRARY={library}"]
    output_of("cmake", "-S", EXAMPLES, "-B", ".", *options)
    output_of("cmake", "--build", ".")
    assert_example_works("./filter")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, static):
    folder = next(prefix.rglob("sigmill.pc")).parent
    query = ["--cflags", "--libs", *["--static"] * static, "sigmill"]
    flags = shlex.split(output_of("pkg-config", *query, PKG_CONFIG_PATH=str(folder)))
    if static:
        flags[flags.index("-lsigmill")] = folder.parent / "libsigmill.a"
    else:
        flags.append(f"-Wl,-rpath,{folder.parent}")
    output_of("cc", EXAMPLES / "filter.c", *flags, "-lm", "-o", "filter")
    assert_example_works("./filter")


def test_the_demo_prints_the_speed_and_draws(tmp_path):
    (tmp_path / "sigmill").symlink_to(BUILD / "sigmill")
    done = subprocess.run([REPOSITORY / "scripts" / "demo", "."], capture_output=True, check=True)
    assert re.search(rb"filtered\.dat.*x real time", done.stderr)
    assert (tmp_path / "demo" / "filtered.png").read_bytes().startswith(b"\x89PNG")
    for recording in (tmp_path / "demo").glob("*.dat"):
        recording.unlink()
