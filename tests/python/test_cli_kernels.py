import pytest
from kernel_forms import kernels
from program import refused, sigmill, sigmill_json


def test_the_text_has_a_line_for_each_form():
    kernel = kernels()["fir_tiled"]
    lines = sigmill("kernels", "fir_tiled").stdout.splitlines()
    assert lines[0] == f"fir_tiled: {kernel['summary']}"
    assert lines[1].split()[1:] == kernel["types"] == ["float32", "float64"]
    figures = [[str(f["group_size"]), str(f["shared_bytes"]), f["bound"]] for f in kernel["forms"]]
    assert [line.split()[-3:] for line in lines[4:]] == figures


def test_the_launch_is_for_the_shapes_asked_for():
    words = ["kernels", "matmul_direct", "--target", "cuda", "--dtype", "complex128"]
    words += ["--size", "3x5x7", "--channel-count", "1k"]
    kernel = sigmill_json(*words)
    assert [one["bytes"] for one in kernel["buffers"]] == [16000 * n for n in (3 * 7, 7 * 5, 3 * 5)]
    assert kernel["groups"] == -(-1000 * 3 * 5 // kernel["form"]["group_size"])
    assert kernel["source"] == sigmill(*words).stdout


@pytest.mark.parametrize(("target", "by_value"), [("cuda", True), ("hip", True), ("metal", False)])
def test_short_filters_pass_their_taps_by_value_where_that_is_done(target, by_value):
    buffers = sigmill_json("kernels", "fir_tiled", "--target", target)["buffers"]
    assert [one["by_value"] for one in buffers] == [False, False, by_value]


def test_a_problem_that_takes_two_launches_says_so():
    assert sigmill_json("kernels", "envelope", "--target", "hip", "--size", 500000)["launches"] == 2


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("fir", "'fir' is not a kernel"),
        ("fir --target cuda", "fir_tiled"),
        ("--target cuda", "needs a kernel"),
        ("fir_tiled --size 3", "--target"),
        ("fir_tiled repack", "one kernel"),
        ("fir_tiled --target cuda --size 3x", "--size"),
        ("matmul_small --target cuda --size 2x2x2x2", "--size"),
    ],
)
def test_wrong_usage(words, naming):
    refused("kernels", *words.split(), status=2, naming=naming)
