"""The layer under every function: views of a GPU's memory behave as ndarrays do."""

import numpy as np
import pytest
from array_kinds import ON_GPU, STAND_INS, kind_named
from sigmill import _device_work, _work


@pytest.fixture(params=ON_GPU + STAND_INS)
def kind(request, monkeypatch):
    yield from kind_named(request.param, monkeypatch)


@pytest.fixture
def mock(monkeypatch):
    yield from kind_named("cupy-mock", monkeypatch)


def begin(kind, x):
    array = kind.make(x)
    work = _work.begin(None, array)
    return work, work.take(array)


def random_index(random, shape):
    items = []
    for size in shape:
        start, stop = (int(n) for n in random.integers(-size - 1, size + 2, 2))
        step = int(random.choice([-2, -1, 1, 3]))
        choices = [slice(None), slice(None, None, step), slice(start, stop, step)]
        choices += [start % size - size * (stop % 2)] if size else []
        items.append(choices[random.integers(len(choices))])
    first, last = sorted(random.integers(len(items) + 1, size=2))
    items[first:last] = [...]
    items.insert(random.integers(len(items) + 1), None)
    return tuple(items[: len(items) - (items[-1] is None)])


def random_shape(random, size):
    shape = []
    for _ in range(random.integers(3)):
        shape.append(int(random.choice([n for n in range(1, size + 1) if size % n == 0] or [2])))
        size //= shape[-1]
    return (*shape, -1)


def random_step(random, x):
    index, shape = random_index(random, x.shape), random_shape(random, x.size)
    order = tuple(random.permutation(x.ndim))
    steps = [
        lambda x: x[index],
        lambda x: x[index],
        lambda x: x.reshape(shape),
        lambda x: x.transpose(order) if order else x.T,
        lambda x: np.moveaxis(x[None], 0, -1),
        lambda x: x[None].swapaxes(0, -1),
        lambda x: np.broadcast_to(x, (2, *x.shape)),
        lambda x: x.real,
        lambda x: x.imag,
    ]
    return steps[random.integers(len(steps))]


def test_any_chain_of_views_equals_numpys(mock):
    random = np.random.default_rng(8)
    x = (np.arange(144) * (1 - 2j)).astype(np.complex64).reshape(2, 3, 4, 6)
    for _ in range(300):
        work, view = begin(mock, x)
        view, expected = view.copy(), x
        for _ in range(4):
            step = random_step(random, expected)
            before, view, old, expected = view, step(view), expected, step(expected)
            if np.shares_memory(old, expected):
                assert view.memory is before.memory or before.strides != old.strides
        np.testing.assert_array_equal(work.to_host(view), expected, strict=True)
        np.testing.assert_array_equal(mock.read(work.give(view)), expected, strict=True)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        (lambda x: x[2], IndexError),
        (lambda x: x[0, 0, 0], IndexError),
        (lambda x: x[[0, 1]], TypeError),
        (lambda x: x.swapaxes(2, -1), IndexError),
        (lambda x: x.swapaxes(2, -1), ValueError),
        (lambda x: x.transpose(0, 0), ValueError),
        (lambda x: x.reshape(4, -1), ValueError),
        (lambda x: x.view(np.complex64), ValueError),
        (lambda x: np.broadcast_to(x, (3, 3)), ValueError),
        (np.asarray, TypeError),
        (np.sum, TypeError),
    ],
)
def test_what_a_view_cannot_do_is_an_error(mock, mistake, error):
    with pytest.raises(error):
        mistake(begin(mock, np.zeros((2, 3), np.float32))[1])


@pytest.mark.parametrize(
    ("source", "target"), ["ff", "hf", "?f", "Bf", "id", "fd", "fF", "hD", "FD", "DF", "hh"]
)
def test_copies_convert_and_broadcast(kind, source, target):
    x = (np.arange(30) % 7 * (1 + 2j if source in "FD" else 1)).astype(source).reshape(3, 2, 5)
    work, view = begin(kind, x)
    result = work.empty((2, 5, 2, 4), np.dtype(target))
    work.fill(result, 9)
    work.copy(view.T[..., ::-1], result[..., 1:])
    work.copy(np.arange(2), result[0, :, :, 0])

    expected = np.full((2, 5, 2, 4), 9, target)
    expected[..., 1:] = x.T[..., ::-1]
    expected[0, :, :, 0] = np.arange(2)
    np.testing.assert_array_equal(work.to_host(result), expected, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int64"])
@pytest.mark.parametrize(
    "part", [np.s_[...], np.s_[1], np.s_[1, 2, ...], np.s_[::-1, 1::2], np.s_[:, :0], np.s_[None]]
)
def test_any_part_of_a_result_can_be_given(kind, dtype, part):
    x = np.arange(15).reshape(3, 5).astype(dtype)
    work, _ = begin(kind, np.zeros(1, np.float32))
    result = work.empty((5, 3), x.dtype).T
    work.copy(x, result)
    for given in (work.give(result[part]), work.give(x[part])):
        assert kind.holds(given)
        assert kind.read(given).dtype == x.dtype or kind.is_narrow
        np.testing.assert_array_equal(kind.read(given), x[part])


def test_a_result_never_is_the_arguments_memory(mock):
    work, view = begin(mock, np.zeros(4, np.float32))
    assert mock.address(work.give(view)) != mock.address(view.memory.owner)


def test_a_plan_outlives_the_work_that_was_queued_with_it(mock, monkeypatch):
    monkeypatch.setattr(_device_work, "_KEPT_PLANS", 3)
    work, view = begin(mock, np.zeros((5, 4), np.int16))
    work.wait()
    kept = []
    for channels in range(1, 6):
        work.cast(view[:channels], np.dtype("f"))
        kept.append(len(work._queue.plans))
    assert kept == [1, 2, 3, 0, 1]
