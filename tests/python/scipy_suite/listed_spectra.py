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
    "fft._pocketfft.tests.test_basic": TRANSFORMS,
    "signal.tests.test_spectral": [*SPECTRA, "check_COLA", "check_NOLA"],
    "signal.tests.test_signaltools": ["hilbert"],
}

DIFFERENCES = {}
