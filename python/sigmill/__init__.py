"""Multi-channel signal processing at the speed of the hardware, with SciPy's numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each public name is loaded on first use, from its module here. A test keeps this table and the
# imports below, which are for type checkers and editors, in step.
_NAMES = {
    # Devices
    "_devices": ("DeviceInfo", "devices", "get_threads", "set_threads"),
    # Operations
    # Pipelines
    # Recordings
}
_SUBMODULES = ("fft", "signal")

if TYPE_CHECKING:
    from . import fft as fft
    from . import signal as signal
    from ._devices import DeviceInfo as DeviceInfo
    from ._devices import devices as devices
    from ._devices import get_threads as get_threads
    from ._devices import set_threads as set_threads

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
