"""Multi-channel signal processing at the speed of the hardware, with SciPy's numbers."""

from . import _c

__version__: str = _c.sgm_version().decode()

__all__: list[str] = []
