"""A pipeline as a preprocessor of SpikeInterface.

from sigmill.spikeinterface import apply_pipeline

clean = apply_pipeline(recording, "highpass:300 deskew reference:median")
"""

from collections.abc import Iterable
from dataclasses import replace
from multiprocessing import parent_process
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from spikeinterface.core import BaseRecording, BaseRecordingSegment
from spikeinterface.preprocessing.basepreprocessor import BasePreprocessorSegment

from ._compiled import Compiled, Runner
from ._description import Channel, Description, to_signal
from ._devices import open_device
from ._handle import Handle
from ._pipeline import Pipeline
from ._recipe import Recipe, is_cpu, sharing_cpu, stored_type, take_stored, to_state
from ._types import DType
from ._work import Work

__all__ = ["PipelineRecording", "apply_pipeline"]

# The properties that turn stored values into physical ones. The stages work in the first found.
_SCALES = ("gain_to_uV", "offset_to_uV"), ("gain_to_physical_unit", "offset_to_physical_unit")

_FILTERS = ("highpass", "bandpass")


def _scales(recording: Any) -> dict[tuple[str, str], tuple[NDArray[Any], NDArray[Any]]]:
    found = {}
    for names in _SCALES:
        gains, offsets = map(recording.get_property, names)
        if gains is not None:
            found[names] = gains, np.zeros_like(gains) if offsets is None else offsets
    return found


def _describe(recording: Any) -> Description:
    count = recording.get_num_channels()
    scales, zeros = _scales(recording), np.zeros(count)
    gains, offsets = next(iter(scales.values()), (zeros + 1, zeros))
    skews, groups = recording.get_property("inter_sample_shift"), recording.get_channel_groups()
    shanks = zeros if groups is None else np.unique(groups, return_inverse=True)[1]
    positions = [None] * count
    if recording.has_channel_location():
        positions = recording.get_channel_locations(
            axes="xyz" if recording.has_3d_probe() else "xy"
        )
    channels = (
        Channel(
            str(name),
            unit="uV" if _SCALES[0] in scales else "",
            gain=float(gains[index]),
            offset=float(offsets[index]),
            position=positions[index],
            skew=0.0 if skews is None else float(skews[index]),
            shank=int(shanks[index]),
        )
        for index, name in enumerate(recording.channel_ids)
    )
    dtype = stored_type(recording.get_dtype())
    return Description(channels, rate=recording.sampling_frequency, stored_type=dtype)


def _encoding(given: Description, result: Description, dtype: DType) -> Description:
    """How the traces are stored: floats as physical values, and integers at the parent's gains."""
    if result.dtype.kind == "c":
        raise ValueError("the stages give complex values; end them with abs, real, imag or angle")
    if dtype.kind not in "if" or dtype != stored_type(dtype):
        raise TypeError(f"dtype is {dtype}; it must be float32, float64 or a signed integer")
    if dtype.kind == "f":
        return replace(result, stored_type=dtype.name)
    if (result.channel_names, result.units) != (given.channel_names, given.units):
        raise ValueError(
            f"dtype is {dtype}, but the stages change the channels or their unit, so the "
            "recording's gains do not suit them; use float32"
        )
    pairs = zip(result.channels, given.channels, strict=True)
    channels = tuple(replace(channel, gain=old.gain) for channel, old in pairs)
    return replace(result, channels=channels, stored_type=dtype.name)


class _Traces:
    """The samples of one segment."""

    def __init__(self, parent: Any, recipe: Recipe, dtype: DType, encoding: Description) -> None:
        self.parent, self.recipe, self.dtype = parent, recipe, dtype
        self.encoding = to_signal(encoding) if encoding.stored_dtype.kind == "i" else None
        self.result_type = encoding.stored_dtype
        self.samples = self.ready(open_device("cpu")).samples

    def ready(self, device: Handle) -> Compiled:
        channels = len(self.recipe.channels or ())
        return self.recipe.ready(device, self.dtype, channels, int(self.parent.get_num_samples()))

    def get(self, start: int | None, end: int | None, channels: Any) -> NDArray[Any]:
        first, end, _ = slice(start, end).indices(self.samples)
        with sharing_cpu(parent_process() is not None):
            work = Work(self.recipe.open_device())
        compiled = self.ready(work.device)
        y = np.empty((max(end - first, 0), compiled.channels), self.result_type)
        if y.size:
            inputs = compiled.reach(first, len(y))
            x = take_stored(work, self.parent.get_traces(inputs.start, inputs.stop, slice(None)))
            runner = Runner(compiled.new_stream(encoding=self.encoding))
            runner.run(work, x.T, y.T, inputs.start, first)
        return y if channels is None else y[:, channels]


class _Segment(BaseRecordingSegment):  # type: ignore[misc]
    traces: _Traces

    def get_num_samples(self) -> int:
        return self.traces.samples

    def get_traces(
        self, start_frame: int | None, end_frame: int | None, channel_indices: Any
    ) -> NDArray[Any]:
        return self.traces.get(start_frame, end_frame, channel_indices)


class _SameRateSegment(_Segment, BasePreprocessorSegment):  # type: ignore[misc]
    """Its times are its parent's."""


def _make_segment(traces: _Traces, old_rate: float, rate: float) -> _Segment:
    parent = traces.parent
    segment: _Segment
    if rate == old_rate:
        segment = _SameRateSegment(parent)
    elif parent.get_times_kwargs()["time_vector"] is None:
        segment = _Segment(sampling_frequency=rate, t_start=parent.get_times_kwargs()["t_start"])
    else:
        # With a higher rate, the last samples lie past the parent's last.
        known = np.append(parent.get_times(), parent.get_end_time() + 1 / old_rate)
        places = np.arange(traces.samples) * (old_rate / rate)
        segment = _Segment(time_vector=np.interp(places, np.arange(len(known)), known))
    segment.traces = traces
    return segment


def _fitted(recipe: Recipe, recording: Any, dtype: DType) -> tuple[Recipe, Description]:
    """One fit serves all segments: that of the longest."""
    longest = max(recording.segments, key=lambda segment: segment.get_num_samples())
    length = int(longest.get_num_samples())
    outline = recipe.ready(open_device("cpu"), dtype, recording.get_num_channels(), length)

    def fetch(first: int, end: int) -> Any:
        return longest.get_traces(first, min(end, length), slice(None)).T

    return recipe.fitted_by(outline, fetch), outline.output


class PipelineRecording(BaseRecording):  # type: ignore[misc]
    """A recording through a pipeline; see `apply_pipeline`."""

    def __init__(
        self,
        recording: BaseRecording,
        pipeline: Pipeline | str | Iterable[str] | dict[str, Any],
        dtype: DTypeLike | None = None,
    ) -> None:
        if not isinstance(recording, BaseRecording):
            raise TypeError(f"recording is {recording!r}; it must be one of SpikeInterface's")
        if isinstance(pipeline, dict):
            pipeline = Pipeline.from_dict(pipeline)
        recipe = (pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline))._recipe
        given = recipe.for_recording(_describe(recording))
        # The channels are stored with it, since not every property of the parent is.
        recipe = replace(
            recipe, rate=given.rate, channels=given.channels, device=recipe.device or "cpu"
        )
        recipe, result = _fitted(recipe, recording, given.stored_dtype)
        stored = _encoding(given, result, np.dtype(result.dtype if dtype is None else dtype))

        keeps_channels = result.channel_names == given.channel_names
        ids = recording.channel_ids if keeps_channels else list(result.channel_names)
        super().__init__(result.rate, ids, stored.stored_dtype)
        self._parent = recording
        if keeps_channels:
            recording.copy_metadata(self)
            self._update_properties(given, stored)
        else:
            self._describe_new_channels(recording, stored)
        if any(text.startswith(_FILTERS) for text in recipe.stages):
            self.annotate(is_filtered=True)
        if not is_cpu(recipe.device or ""):
            self._preferred_mp_context = "spawn"  # a GPU does not survive a fork
        self.extra_requirements.append("sigmill")

        for parent in recording.segments:
            traces = _Traces(parent, recipe, given.stored_dtype, stored)
            segment = _make_segment(traces, recording.sampling_frequency, self.sampling_frequency)
            self.add_recording_segment(segment)
        self._kwargs = {
            "recording": recording,
            "pipeline": to_state(recipe),
            "dtype": stored.stored_type,
        }

    @property
    def pipeline(self) -> Pipeline:
        """The pipeline as it runs here, with its fits."""
        return Pipeline.from_dict(self._kwargs["pipeline"])

    def _update_properties(self, given: Description, stored: Description) -> None:
        old_gains = np.array([channel.gain for channel in given.channels])
        old_offsets = np.array([channel.offset for channel in given.channels])
        new_gains = np.array([channel.gain for channel in stored.channels])
        for names, (gains, offsets) in _scales(self).items():
            if stored.units == given.units:
                # From the unit that the stages work in, to this one.
                factors = gains / old_gains
                self._set_scale(names, factors * new_gains, offsets - factors * old_offsets)
            else:
                self._set_scale(names, new_gains, 0 * new_gains)
        if stored.units != given.units and "physical_unit" in self.get_property_keys():
            self._replace_property("physical_unit", stored.units)
        if "inter_sample_shift" in self.get_property_keys():
            self._replace_property("inter_sample_shift", [one.skew for one in stored.channels])

    def _set_scale(self, names: tuple[str, str], gains: Any, offsets: Any) -> None:
        self._replace_property(names[0], gains)
        self._replace_property(names[1], offsets)

    def _replace_property(self, name: str, values: Any) -> None:
        """An old one would force its type on the values."""
        if name in self.get_property_keys():
            self.delete_property(name)
        self.set_property(name, np.array(values))

    def _describe_new_channels(self, recording: Any, stored: Description) -> None:
        count = len(stored.channels)
        self.annotate(is_filtered=recording.is_filtered())
        self._preferred_mp_context = recording.get_preferred_mp_context()
        if recording.has_scaleable_traces():
            self._set_scale(_SCALES[0], np.ones(count), np.zeros(count))
        positions = [channel.position for channel in stored.channels]
        if None not in positions and len(set(positions)) == count:
            self.set_dummy_probe_from_locations(
                np.array(positions)[:, : 3 if recording.has_3d_probe() else 2]
            )


def apply_pipeline(
    recording: BaseRecording,
    pipeline: Pipeline | str | Iterable[str],
    dtype: DTypeLike | None = None,
) -> PipelineRecording:
    """A lazy recording whose traces are the pipeline's results, the same in any chunks.

    The stages get the recording's rate, gains, positions, groups (as shanks) and inter-sample
    shifts. Those that learn are fitted at once, unless they have been. The traces are floats in
    microvolts; with a signed integer as `dtype` they keep the recording's gains instead.
    """
    return PipelineRecording(recording, pipeline, dtype)
