"""A pipeline's pickle and dict, which every later release must read."""

import copy
import json
import pickle

import numpy as np
import pytest
from pipeline_cases import RATE, mixed_noise
from sigmill import Channel, Pipeline

# Never change these two. The fits leave channel 2 out, and then weigh by [[1, 2, 3], [0, -1, 0.5]].
FORMAT_1_JSON = """{"format": 1, "stages": ["reference:mean,exclude=bad", "pca:2"], "rate": 250.0,
"channels": [
 {"name": "a", "unit": "uV", "gain": 2.0, "offset": 1.0, "kind": "signal",
  "position": [0.0, 20.0, 0.0], "skew": 0.5, "shank": 1},
 {"name": "b", "unit": "uV", "gain": 1.0, "offset": 0.0, "kind": "signal",
  "position": null, "skew": 0.0, "shank": 0},
 {"name": "c", "unit": "uV", "gain": 1.0, "offset": 0.0, "kind": "signal",
  "position": null, "skew": 0.0, "shank": 0}],
"device": "cpu", "memory_limit": 1000000, "fits": [
 {"stage": 0, "shape": [1, 3], "values": "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAPA/"},
 {"stage": 1, "shape": [2, 3],
  "values": "AAAAAAAA8D8AAAAAAAAAQAAAAAAAAAhAAAAAAAAAAAAAAAAAAADwvwAAAAAAAOA/"}]}"""
FORMAT_1_PICKLE = bytes.fromhex(
    "8004956c020000000000008c117369676d696c6c2e5f706970656c696e65948c085f726573746f72659493947d9428"
    "8c06666f726d6174944b018c06737461676573945d94288c1a7265666572656e63653a6d65616e2c6578636c756465"
    "3d626164948c057063613a3294658c04726174659447406f4000000000008c086368616e6e656c73945d94287d9428"
    "8c046e616d65948c0161948c04756e6974948c027556948c046761696e944740000000000000008c066f6666736574"
    "94473ff00000000000008c046b696e64948c067369676e616c948c08706f736974696f6e9447000000000000000047"
    "403400000000000047000000000000000087948c04736b657794473fe00000000000008c057368616e6b944b01757d"
    "9428680d8c016294680f8c027556946811473ff0000000000000681247000000000000000068138c067369676e616c"
    "9468154e681747000000000000000068184b00757d9428680d8c016394680f8c027556946811473ff0000000000000"
    "681247000000000000000068138c067369676e616c9468154e681747000000000000000068184b0075658c06646576"
    "696365948c03637075948c0c6d656d6f72795f6c696d6974944a40420f008c0466697473945d94287d94288c057374"
    "616765944b008c057368617065945d94284b014b03658c0676616c756573948c204141414141414141414141414141"
    "41414141414141414141414141414150412f94757d942868274b0168285d94284b024b0365682a8c40414141414141"
    "4141384438414141414141414141514141414141414141416841414141414141414141414141414141414141447776"
    "77414141414141414f412f94756575859452942e"
)


@pytest.mark.parametrize(
    "load",
    [lambda: pickle.loads(FORMAT_1_PICKLE), lambda: Pipeline.from_dict(json.loads(FORMAT_1_JSON))],
)
def test_format_1_is_read(load):
    pipeline = load()
    assert (pipeline.rate, pipeline.device) == (250, "cpu")
    first = Channel("a", unit="uV", gain=2, offset=1, position=(0, 20), skew=0.5, shank=1)
    assert pipeline.channels[0] == first
    # Physical values of 3, 7 and 9, less 5.
    assert pipeline(np.array([[1], [7], [9]], "int16")).tolist() == [[14], [0]]


def test_format_1_is_written():
    """If this fails, the format has changed: raise its number, and add an example of it."""
    assert json.loads(json.dumps(pickle.loads(FORMAT_1_PICKLE).to_dict())) == json.loads(
        FORMAT_1_JSON
    )


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda pipeline: pickle.loads(pickle.dumps(pipeline)),
        lambda pipeline: Pipeline.from_dict(json.loads(json.dumps(pipeline.to_dict()))),
        lambda pipeline: pipeline.with_device("cpu"),
        copy.deepcopy,
    ],
)
def test_a_copy_has_the_fits_to_the_bit(duplicate):
    pipeline = Pipeline("highpass:50 reference:median,exclude=bad whiten pca:3", RATE)
    pipeline.fit(mixed_noise(6, 2000))
    other, x = duplicate(pipeline), mixed_noise(6, 300, seed=9)
    wanted = pipeline(x)
    pipeline.fit(x)
    assert list(other.fits) == [1, 2, 3]
    np.testing.assert_array_equal(other(x), wanted)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.update(format=2), "format 2.*upgrade"),
        (lambda state: state.pop("stages"), "has no 'stages'"),
        (lambda state: state["fits"][1].update(stage=2**32 + 1), "of only 2 stages"),
        (lambda state: state["fits"][1].update(shape=[3, 3]), "shape"),
        (lambda state: state["fits"][1].update(shape=[3, 2]), r"needs \[2, 3\]"),
        (lambda state: state["fits"].pop(0), "not the next"),
    ],
)
def test_a_later_or_damaged_one_is_refused(change, message):
    state = json.loads(FORMAT_1_JSON)
    change(state)
    with pytest.raises(ValueError, match=message):
        Pipeline.from_dict(state)(np.ones((3, 9)))


def test_a_stream_says_that_it_cannot_be_pickled():
    with pytest.raises(TypeError, match="its Pipeline can"):
        pickle.dumps(Pipeline("abs").stream())
