"""Run by test_wheel.py where nothing is installed but the wheel and NumPy."""

import re
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import sigmill

home = Path(sys.prefix).resolve()
assert Path(sigmill.__file__).resolve().is_relative_to(home)
assert metadata.version("sigmill") == sigmill.__version__
assert [name for name in metadata.requires("sigmill") if "extra" not in name] == ["numpy>=1.24"]
for name in sigmill.__all__:
    getattr(sigmill, name)

x = np.random.default_rng(0).standard_normal((3, 500))
np.testing.assert_allclose(sigmill.fft.rfft(x), np.fft.rfft(x), atol=1e-11)
np.testing.assert_allclose(sigmill.pca(x).variances, np.linalg.eigvalsh(np.cov(x))[::-1])

if "--self-contained" in sys.argv:
    maps = Path("/proc/self/maps").read_text()
    loaded = set(re.findall(r"/\S*lib(?:sigmill|sndfile|csv|xxhash|lapack|openblas)\S*", maps))
    assert any("lapacke" in path for path in loaded)
    assert all(Path(path).is_relative_to(home) for path in loaded), loaded
