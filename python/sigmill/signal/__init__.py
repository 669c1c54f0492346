"""scipy.signal's functions, with its names, arguments and defaults, on any device."""

__all__: list[str] = []
