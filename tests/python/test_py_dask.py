"""Pipeline on Dask arrays and recordings: in this process, and on two worker processes."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import sigmill
from pipeline_cases import CASES, RATE, Counted, assert_close, bandpass, mixed_noise, noise, zca
from sigmill import Pipeline

CHAIN = "highpass:20,phase=causal bandpass:50,200 reference:median whiten mix:123 resample:300"


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


def assert_chunks_are_as_stated(y):
    for index in np.ndindex(y.numblocks):
        block = y.blocks[index].compute(scheduler="sync")
        assert block.shape == tuple(sizes[i] for sizes, i in zip(y.chunks, index, strict=True))
        assert block.dtype == y.dtype


@pytest.mark.parametrize("stages", CASES)
def test_any_chunks_give_the_whole_result(da, stages):
    x, random = noise(5, 4001), np.random.default_rng(1)
    uneven = tuple(np.diff([0, 0, 1, *np.sort(random.integers(1, 4001, 9)), 4001, 4001]).tolist())
    for chunks in (5, 4001), (2, 1000), (5, 97), ((5,), uneven):
        y = Pipeline(stages, RATE)(da.from_array(x, chunks))
        assert_close(y.compute(), CASES[stages](x))
    assert_chunks_are_as_stated(y)


def test_axes_and_types_are_as_for_an_array(da):
    pipeline = Pipeline("bandpass:50,200 reference:mean resample:500", RATE)
    for x, axis in [
        (noise(2000, dtype="int16"), 0),
        (noise(2000, 3, dtype=">f4"), 0),
        (noise(3, 2000, 2, dtype="float16"), 1),
        (noise(3, 0), -1),
    ]:
        chunks = [700 if size > 3 else 2 for size in x.shape]
        y, wanted = pipeline(da.from_array(x, chunks), axis), pipeline(x, axis)
        assert y.dtype == wanted.dtype
        assert_close(y.compute(), wanted)


def test_a_part_computes_only_the_chunks_that_it_reaches(da):
    source = Counted(noise(2, 10_000))
    x = da.from_array(source, (2, 1000), name=False, meta=np.empty((0, 0)))
    y = Pipeline("fir:1,2,3")(x)
    assert (y.chunks, source.reads) == (x.chunks, [])
    y[:, 5000:5010].compute()
    assert sorted(source.reads) == [(4000, 5000), (5000, 6000)]


def test_pipelines_on_one_array_stay_apart(da):
    x = mixed_noise(3, 500)
    lazy, pipeline = da.from_array(x, (3, 100)), Pipeline("whiten")
    first, second = pipeline(lazy), pipeline.fit(2 * lazy)(lazy)
    assert_close((first - second).compute(), zca(x) @ x / 2, 10)


def test_the_device_is_only_needed_where_chunks_are_computed(da):
    y = Pipeline("whiten", device="cuda:999")(da.from_array(noise(2, 100)))
    with pytest.raises((RuntimeError, ValueError), match=r"(?i)cuda"):
        y.compute()


def test_a_recording_gives_chunks_of_any_size(da):
    np.save("x.npy", x := noise(3, 2500))
    recording = sigmill.open("x.npy", rate=RATE)
    assert_close(recording.to_dask().compute(), x)
    y = Pipeline("bandpass:50,200")(recording).to_dask(1000)
    assert y.chunks == ((3,), (1000, 1000, 500))
    assert_close(y.compute(), bandpass(x))
    with pytest.raises(ValueError, match="chunk is 0"):
        recording.to_dask(0)


def test_each_tasks_result_can_move_to_another_worker_after_use(da):
    """Else a cluster waits for ever for the one that cannot."""
    from dask.callbacks import Callback

    np.save("x.npy", mixed_noise(6, 9000))
    recording, pipeline = sigmill.open("x.npy", rate=RATE), Pipeline(CHAIN, RATE)
    for y in (pipeline(recording.to_dask(2500)), pipeline(recording).to_dask(700)):
        results = []
        with Callback(posttask=lambda _key, result, *_, seen=results: seen.append(result)):
            y.compute(scheduler="synchronous", optimize_graph=False)
        assert not all(isinstance(result, np.ndarray) for result in results)
        for result in results:
            assert type(pickle.loads(pickle.dumps(result))) is type(result)


def test_a_file_that_was_written_again_gets_other_keys(da):
    def name():
        return da.from_array(Pipeline("abs")(sigmill.open("x.npy")), chunks=50).name

    np.save("x.npy", noise(2, 100))
    first = name()
    assert name() == first
    np.save("x.npy", 2 * noise(2, 100))
    os.utime("x.npy", (1, 1))  # since the clock may not have moved
    assert name() != first


def test_unknown_sizes_are_refused(da):
    x = da.ones(10)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        Pipeline("abs")(x[x > 0])


@pytest.fixture
def cluster():
    """A client, and the two workers' processes by their ids. Nothing restarts one."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as scheduler,
        distributed.Client(scheduler) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads=1", f"--local-directory={os.getcwd()}"]
        workers = [subprocess.Popen(command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, {worker.pid: worker for worker in workers}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_two_workers_equal_one_machine_even_if_one_dies(da, cluster):
    client, workers = cluster
    np.save("x.npy", x := mixed_noise(6, 30_000).astype("float32"))
    recording, pipeline = sigmill.open("x.npy", rate=RATE), Pipeline(CHAIN, RATE)
    wanted = pipeline(x)
    results = [pipeline(recording.to_dask(2500)), pipeline(recording).to_dask(700)]
    for y in results:
        assert_close(y.compute(), wanted, 10)

    folder = Path.cwd()

    def hold(chunk):
        """Notes its worker, and keeps it busy, with the chunks computed so far, until the kill."""
        (folder / f"{os.getpid()}.busy").touch()
        while not (folder / "killed").exists():
            time.sleep(0.01)
        return chunk

    futures = client.compute([y.map_blocks(hold, meta=y._meta) for y in results])
    wait_until(lambda: all(Path(f"{pid}.busy").exists() for pid in workers))
    victim = next(iter(workers.values()))
    victim.kill()
    victim.wait()
    Path("killed").touch()
    for future in futures:
        assert_close(future.result(timeout=120), wanted, 10)
    assert len(client.nthreads()) == 1
