from importlib.util import find_spec

ENGINE = "_duccfft" if find_spec("scipy.fft._duccfft") else "_pocketfft"  # before SciPy 1.18
TRANSFORMS = [
    name + ending
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
    for ending in ("", "2", "n")
]
BINS = ["fftfreq", "rfftfreq", "fftshift", "ifftshift", "next_fast_len", "prev_fast_len"]
SPECTRA = ["welch", "periodogram", "csd", "coherence", "spectrogram", "stft", "istft"]

SELECTION = {
    "fft.tests.test_basic": TRANSFORMS,
    "fft.tests.test_multithreading": TRANSFORMS,
    "fft.tests.test_helper": BINS,
    f"fft.{ENGINE}.tests.test_basic": TRANSFORMS,
    "signal.tests.test_spectral": [*SPECTRA, "check_COLA", "check_NOLA"],
    "signal.tests.test_signaltools": ["hilbert"],
}

DIFFERENCES = {
    "the test asks for SciPy's own rounding of a transform or a window": [
        "test_basic.py::TestSingleIFFT::test_djbfft",
        "test_basic.py::TestFftnSingle::test_definition",
        "test_basic.py::TestFftnSingle::test_definition_float16",
        "test_basic.py::TestIfftn::test_definition[float64-*",
        "test_spectral.py::TestPeriodogram::test_nd_axis_*",
        "test_spectral.py::TestPeriodogram::test_window_external",
        "test_spectral.py::TestSTFT::test_roundtrip_nola_not_cola",
        "test_spectral.py::TestSTFT::test_roundtrip_float32",
        "test_spectral.py::TestSTFT::test_roundtrip_scaling",
    ],
    "istft refuses windows that leave gaps": [
        "test_spectral.py::TestSTFT::test_input_validation",
        "test_spectral.py::TestSTFT::test_roundtrip_not_nola",
    ],
}
