"""Signals of [channels, samples] that are read, or computed, only as they are needed."""

from datetime import datetime
from typing import Any

from . import _event_jobs, _jobs, _spectrum_jobs, _writer
from ._description import Described
from ._handle import Handle
from ._indexing import LazyArray
from ._timeline import Annotation, Gap


class LazySignal(Described, LazyArray):
    """A [channels, samples] signal that gives its physical values when it is indexed, as a NumPy
    array would. Threads may share it.

    Its jobs pass over it in memory that does not grow with its length. Each takes the samples
    [start:stop], and calls `progress` with the share that is done, about ten times a second.
    Ctrl-C stops a job, as does an exception from `progress`.
    """

    @property
    def annotations(self) -> tuple[Annotation, ...]:
        """The file's notes, by their onsets. The first use may take a pass through the file."""
        return ()

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """Where time passed between adjacent samples. They are read with the annotations."""
        return ()

    @property
    def start_time(self) -> datetime | None:
        """Of the first sample: in UTC, or naive if the file names no zone. None if unknown."""
        return None

    def _job(self) -> tuple[Handle, Handle]:
        """An sgm_recording, and a fitted sgm_pipeline whose output is this signal."""
        raise NotImplementedError(f"this {type(self).__name__} is not made from a recording")

    def to_dask(self, chunk: int | None = None) -> Any:
        """A Dask array, whose chunks have all channels and `chunk` samples. Each task reads, and
        computes, its own."""
        from . import _dask

        return _dask.from_signal(self, chunk)

    write = _writer.write_job
    envelope = _jobs.envelope
    statistics = _jobs.statistics
    welch = _spectrum_jobs.welch
    spectrogram = _spectrum_jobs.spectrogram
    peaks = _event_jobs.peaks
    edges = _event_jobs.edges
