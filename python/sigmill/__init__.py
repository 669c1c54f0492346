"""Multi-channel signal processing at the speed of the hardware, with SciPy's numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each public name is loaded on first use, from its module here. A test keeps this table and the
# imports below, which are for type checkers and editors, in step.
_NAMES = {
    # Devices
    "_devices": ("DeviceInfo", "devices", "get_threads", "set_threads"),
    # Operations
    "_ops.arithmetic": ("conjugate", "magnitude", "matmul", "multiply", "phase", "power"),
    "_ops.covariance": (
        "PrincipalComponents",
        "RunningCovariance",
        "covariance",
        "pca",
        "whiten",
        "whitening_matrix",
    ),
    "_ops.density": ("Density", "kde"),
    "_ops.envelope": ("envelope",),
    "_ops.events": ("edges", "peaks"),
    "_ops.laplacian": ("laplacian",),
    "_ops.samples": ("clip", "convert", "delay", "fm", "mix", "running_median", "teager"),
    "_ops.spatial": ("ChannelHealth", "apply_matrix", "bipolar", "judge_channels", "reference"),
    "_ops.statistics": (
        "Moments",
        "RunningMoments",
        "histogram",
        "mad",
        "median",
        "moments",
        "noise_level",
        "quantile",
    ),
    # Cytometry
    "_fcs": ("FCS", "FCSChannel", "read_fcs", "write_fcs"),
    "_ops.cytometry": ("arcsinh", "compensate", "logicle", "remove_doublets", "remove_margins"),
    "_ops.peacoqc": ("PeacoQC", "PeakColumn", "TreeNode", "peacoqc"),
    # Pipelines
    "_pipeline": ("Pipeline",),
    "_stages": ("OptionInfo", "StageInfo", "stage", "stages"),
    "_stream": ("Stream",),
    # Recordings
    "_description": ("Channel", "Description"),
    "_files": ("RecordingWarning",),
    "_jobs": ("Statistics",),
    "_lazy": ("LazySignal",),
    "_open_file": ("StreamInfo",),
    "_plot": ("plot",),
    "_pyramid": ("Pyramid",),
    "_recording": ("Recording", "open"),
    "_remote": ("RemoteViewer",),
    "_timeline": ("Annotation", "Gap"),
    "_writer": ("Losses", "Writer", "write"),
}
_SUBMODULES = ("fft", "signal")

if TYPE_CHECKING:
    from . import fft as fft
    from . import signal as signal
    from ._description import Channel as Channel
    from ._description import Description as Description
    from ._devices import DeviceInfo as DeviceInfo
    from ._devices import devices as devices
    from ._devices import get_threads as get_threads
    from ._devices import set_threads as set_threads
    from ._fcs import FCS as FCS
    from ._fcs import FCSChannel as FCSChannel
    from ._fcs import read_fcs as read_fcs
    from ._fcs import write_fcs as write_fcs
    from ._files import RecordingWarning as RecordingWarning
    from ._jobs import Statistics as Statistics
    from ._lazy import LazySignal as LazySignal
    from ._open_file import StreamInfo as StreamInfo
    from ._ops.arithmetic import conjugate as conjugate
    from ._ops.arithmetic import magnitude as magnitude
    from ._ops.arithmetic import matmul as matmul
    from ._ops.arithmetic import multiply as multiply
    from ._ops.arithmetic import phase as phase
    from ._ops.arithmetic import power as power
    from ._ops.covariance import PrincipalComponents as PrincipalComponents
    from ._ops.covariance import RunningCovariance as RunningCovariance
    from ._ops.covariance import covariance as covariance
    from ._ops.covariance import pca as pca
    from ._ops.covariance import whiten as whiten
    from ._ops.covariance import whitening_matrix as whitening_matrix
    from ._ops.cytometry import arcsinh as arcsinh
    from ._ops.cytometry import compensate as compensate
    from ._ops.cytometry import logicle as logicle
    from ._ops.cytometry import remove_doublets as remove_doublets
    from ._ops.cytometry import remove_margins as remove_margins
    from ._ops.density import Density as Density
    from ._ops.density import kde as kde
    from ._ops.envelope import envelope as envelope
    from ._ops.events import edges as edges
    from ._ops.events import peaks as peaks
    from ._ops.laplacian import laplacian as laplacian
    from ._ops.peacoqc import PeacoQC as PeacoQC
    from ._ops.peacoqc import PeakColumn as PeakColumn
    from ._ops.peacoqc import TreeNode as TreeNode
    from ._ops.peacoqc import peacoqc as peacoqc
    from ._ops.samples import clip as clip
    from ._ops.samples import convert as convert
    from ._ops.samples import delay as delay
    from ._ops.samples import fm as fm
    from ._ops.samples import mix as mix
    from ._ops.samples import running_median as running_median
    from ._ops.samples import teager as teager
    from ._ops.spatial import ChannelHealth as ChannelHealth
    from ._ops.spatial import apply_matrix as apply_matrix
    from ._ops.spatial import bipolar as bipolar
    from ._ops.spatial import judge_channels as judge_channels
    from ._ops.spatial import reference as reference
    from ._ops.statistics import Moments as Moments
    from ._ops.statistics import RunningMoments as RunningMoments
    from ._ops.statistics import histogram as histogram
    from ._ops.statistics import mad as mad
    from ._ops.statistics import median as median
    from ._ops.statistics import moments as moments
    from ._ops.statistics import noise_level as noise_level
    from ._ops.statistics import quantile as quantile
    from ._pipeline import Pipeline as Pipeline
    from ._plot import plot as plot
    from ._pyramid import Pyramid as Pyramid
    from ._recording import Recording as Recording
    from ._recording import open as open
    from ._remote import RemoteViewer as RemoteViewer
    from ._stages import OptionInfo as OptionInfo
    from ._stages import StageInfo as StageInfo
    from ._stages import stage as stage
    from ._stages import stages as stages
    from ._stream import Stream as Stream
    from ._timeline import Annotation as Annotation
    from ._timeline import Gap as Gap
    from ._writer import Losses as Losses
    from ._writer import Writer as Writer
    from ._writer import write as write

    __version__: str
else:
    _MODULES = {name: module for module, names in _NAMES.items() for name in names}
    __all__ = sorted([*_MODULES, *_SUBMODULES])

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        if name == "__version__":
            return import_module("._c", __name__).sgm_version().decode()
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
