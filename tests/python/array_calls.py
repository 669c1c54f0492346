"""A call of each public function that takes a signal. `a` turns an ndarray into the kind tried."""

import numpy as np
import sigmill as sm
from program import noise
from scipy.signal import butter, find_peaks, firwin, sosfilt_zi
from sigmill import fft, signal

X, Y = noise(4, 700), noise(4, 701)[:, :700].copy()
Z = noise(4, 700, np.complex64)
CUBE = noise(6, 80).reshape(6, 8, 10)
TAPS = firwin(21, 0.3)
B, A = butter(2, 0.3)
SOS = butter(4, 0.3, output="sos")
SOS_STATE = np.stack([sosfilt_zi(SOS)] * 4, axis=1)
PEAKS = find_peaks(X[0])[0]
SITES = np.random.default_rng(0).standard_normal((12, 3))
STAGES = "highpass:100 reference:median resample:500"


def added(sums, *blocks):
    for block in blocks:
        sums.add(block)
    return sums.result()


def streamed(pipeline, *blocks):
    stream = pipeline.stream()
    return [*map(stream.push, blocks), stream.flush()]


def of_one_signal(module, x, names):
    return {name: lambda a, name=name: getattr(module, name)(a(x)) for name in names.split()}


CALLS = {
    **of_one_signal(sm, X, "bipolar covariance judge_channels mad median moments noise_level"),
    **of_one_signal(sm, X, "histogram kde pca reference teager whiten"),
    **of_one_signal(sm, Z, "conjugate fm magnitude phase power"),
    "RunningCovariance": lambda a: added(sm.RunningCovariance(), a(X), a(Y)),
    "RunningMoments": lambda a: added(sm.RunningMoments(), a(X), a(Y)),
    "apply_matrix": lambda a: sm.apply_matrix(a(X), a(Y[:3, :4])),
    "arcsinh": lambda a: sm.arcsinh(a(CUBE), 5),
    "clip": lambda a: sm.clip(a(Z), -1, 0.5),
    "compensate": lambda a: sm.compensate(a(X.T), a(Y[:2, :2]), [3, 1]),
    "convert": lambda a: sm.convert(a(X), np.int16, gain=64),
    "delay": lambda a: sm.delay(a(X), [0, 1, 2.5, -3]),
    "edges": lambda a: sm.edges(a(X), 2.0),
    "envelope": lambda a: sm.envelope(a(X), 33),
    "laplacian": lambda a: sm.laplacian(a(noise(12, 50)), SITES),
    "logicle": lambda a: sm.logicle(a(X.T), [0, 2], t=10),
    "matmul": lambda a: sm.matmul(a(X), a(Y.T)),
    "mix": lambda a: sm.mix(a(X), 10, 100),
    "multiply": lambda a: sm.multiply(a(Z), a(X[0])),
    "peacoqc": lambda a: sm.peacoqc(a(X.T), step=10, min_cells=20, mad=3).good,
    "peaks": lambda a: sm.peaks(a(X), sigmas=2, prominence=1),
    "quantile": lambda a: sm.quantile(a(X), [0.1, 0.9]),
    "remove_doublets": lambda a: sm.remove_doublets(a(X.T), 0, 1),
    "remove_margins": lambda a: sm.remove_margins(a(X.T), max_range=2),
    "running_median": lambda a: sm.running_median(a(X), 5),
    "whitening_matrix": lambda a: sm.whitening_matrix(a(X @ X.T)),
    **of_one_signal(fft, Z, "fft ifft irfft hfft fftshift ifftshift"),
    **of_one_signal(fft, X, "rfft ihfft"),
    **of_one_signal(fft, CUBE, "fft2 ifft2 fftn ifftn rfft2 rfftn ihfft2 ihfftn"),
    **of_one_signal(fft, CUBE * (1 + 2j), "irfft2 irfftn hfft2 hfftn"),
    "fft/padded": lambda a: fft.fft(a(CUBE), 9, axis=0),
    "rfftn/resized": lambda a: fft.rfftn(a(CUBE), (4, 12), axes=(2, 0)),
    **of_one_signal(signal, X, "hilbert periodogram spectrogram stft welch"),
    "coherence": lambda a: signal.coherence(a(X), a(Y), nperseg=64),
    "csd": lambda a: signal.csd(a(X), a(Y[0]), nperseg=64),
    "istft": lambda a: signal.istft(a(signal.stft(X, nperseg=64)[2])),
    "spectrogram/complex": lambda a: signal.spectrogram(a(X), nperseg=64, mode="complex"),
    "stft/odd": lambda a: signal.stft(a(X.T), nperseg=64, boundary="odd", axis=0),
    "find_peaks": lambda a: signal.find_peaks(a(X[0]), height=1, width=1),
    "peak_prominences": lambda a: signal.peak_prominences(a(X[0]), a(PEAKS)),
    "peak_widths": lambda a: signal.peak_widths(a(X[0]), a(PEAKS)),
    "Pipeline": lambda a: sm.Pipeline(STAGES, rate=1000)(a(X.T), axis=0),
    "Pipeline/fitted": lambda a: sm.Pipeline("whiten").fit(a(Y))(a(X)),
    "Pipeline/stream": lambda a: streamed(sm.Pipeline("fir:1,2,3,phase=zero"), a(X), a(Y)),
    "convolve": lambda a: signal.convolve(a(X[0]), TAPS, "same"),
    "correlate": lambda a: signal.correlate(a(Z[0]), a(Z[1, :50])),
    "decimate": lambda a: signal.decimate(a(X), 3),
    "decimate/fir": lambda a: signal.decimate(a(Z), 3, ftype="fir"),
    "fftconvolve": lambda a: signal.fftconvolve(a(X), a(Y[:2, :9])),
    "filtfilt": lambda a: signal.filtfilt(B, A, a(X)),
    "filtfilt/fir": lambda a: signal.filtfilt(TAPS, 1, a(X.T), axis=0),
    "lfilter": lambda a: signal.lfilter(a(TAPS), 1, a(X)),
    "lfilter/state": lambda a: signal.lfilter(B, A, a(X), zi=a(Y[:, :2])),
    "lfilter/fir-state": lambda a: signal.lfilter(TAPS, 1, a(X), zi=a(Y[:, :20])),
    "medfilt": lambda a: signal.medfilt(a(X[0]), 5),
    "medfilt2d": lambda a: signal.medfilt2d(a(X), (1, 5)),
    "oaconvolve": lambda a: signal.oaconvolve(a(X), TAPS[None], "valid", axes=1),
    "resample_poly": lambda a: signal.resample_poly(a(X), 3, 2, axis=1),
    "resample_poly/mean": lambda a: signal.resample_poly(a(X.T), 2, 3, padtype="mean"),
    "sosfilt": lambda a: signal.sosfilt(SOS, a(X)),
    "sosfilt/state": lambda a: signal.sosfilt(SOS, a(Z), zi=a(SOS_STATE)),
    "sosfiltfilt": lambda a: signal.sosfiltfilt(SOS, a(X)),
    "upfirdn": lambda a: signal.upfirdn(TAPS, a(X), 2, 3, mode="reflect"),
    "welch/median": lambda a: signal.welch(
        a(Z), window=a(TAPS), average="median", return_onesided=False
    ),
}

# The filters' less usual ways, which between them need many kernels.
RARE_CALLS = {
    "sosfilt/own-sections": lambda a: signal.sosfilt(a(SOS), a(X.T), axis=0),
    "lfilter/comb": lambda a: signal.lfilter(TAPS, [1, 0, 0, 0.5j], a(X), zi=Y[:, :20]),
    "lfilter/integrator": lambda a: signal.lfilter(1, [1, -1], a(X)),
    "filtfilt/short": lambda a: signal.filtfilt(TAPS, 1, a(X), padlen=5),
    "filtfilt/gust": lambda a: signal.filtfilt(B, A, a(X), method="gust"),
    "convolve/cube": lambda a: signal.convolve(a(CUBE), a(CUBE[:2, :3, :2]), "same"),
    "convolve/integers": lambda a: signal.convolve(a((9 * X[0]).astype("i2")), np.int16([1, -2])),
    "correlate/long": lambda a: signal.correlate(a(Z[0]), a(Z[1])),
    "fftconvolve/long": lambda a: signal.fftconvolve(a(X), a(Y[:1]), "same", axes=1),
    "upfirdn/complex": lambda a: signal.upfirdn(TAPS * (1 + 2j), a(X), 3, 2, mode="wrap"),
    "medfilt2d/box": lambda a: signal.medfilt2d(a(X)),
}
CALLS.update(RARE_CALLS)

# Their results are NumPy's, whatever they are given.
GIVE_NUMPY = {"RunningCovariance", "RunningMoments", "judge_channels", "pca", "whitening_matrix"}

# What has a `device` but takes no signal.
TAKE_NO_SIGNAL = {"fftfreq", "rfftfreq", "get_window", "iirnotch", "iirpeak"}


def arrays_in(result):
    """The arrays of a result, whatever holds them."""
    if isinstance(result, sm.Density):
        result = result.density, result.count
    if isinstance(result, dict):
        result = tuple(result.values())
    if isinstance(result, tuple | list):
        return [array for part in result for array in arrays_in(part)]
    return [result]
