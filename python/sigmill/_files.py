"""What reading and writing recordings have in common."""

import os

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class RecordingWarning(UserWarning):
    """A file is odd, as when its end is cut off, or values were lost in writing one."""


def path_bytes(path: Path) -> bytes:
    if b"\0" in (encoded := os.fsencode(path)):
        raise ValueError(f"path is {path!r}; it must have no null character")
    return encoded
