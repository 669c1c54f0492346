"""What the DLPack protocol allows a producer. NumPy makes the capsules."""

import numpy as np
import pytest
import sigmill as sm
from sigmill._kinds import dlpack


class Standard:
    """It has the array API standard's ways to share memory, and no others."""

    device = "cpu"

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __array_namespace__(self):
        return np


class Unversioned(Standard):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


needs_versions = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy offers DLPack 1 from 2.1 on"
)


@pytest.mark.parametrize("producer", [pytest.param(Standard, marks=needs_versions), Unversioned])
def test_both_kinds_of_capsule_are_read(producer):
    values = np.zeros((6, 8), np.complex64)[1::2, ::-3]
    values.flags.writeable = producer is Unversioned
    expected = (values.ctypes.data, values.dtype, values.shape, values.strides)
    assert dlpack.locate(producer(values))[1:] == expected


@needs_versions
def test_half_precision_is_widened():
    values = np.zeros((2, 3), np.float16)
    located = dlpack.Arrays(values).locate(values)
    assert (located.dtype, located.shape) == (np.float32, (2, 3))


def test_a_host_array_needs_no_array_method():
    assert sm.magnitude(Standard(np.float32([-3, 4]))).tolist() == [3, 4]
