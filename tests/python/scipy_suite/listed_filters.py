FILTERS = ["lfilter", "lfilter_zi", "lfiltic", "filtfilt", "sosfilt", "sosfilt_zi", "sosfiltfilt"]
CONVOLUTIONS = ["convolve", "correlate", "fftconvolve", "oaconvolve", "correlation_lags"]
DESIGNS = ["butter", "cheby1", "cheby2", "ellip", "bessel", "iirfilter", "iirnotch", "iirpeak"]

SELECTION = {
    "signal.tests.test_signaltools": [
        *FILTERS,
        *CONVOLUTIONS,
        *["resample_poly", "decimate", "medfilt", "medfilt2d"],
    ],
    "signal.tests.test_upfirdn": ["upfirdn"],
    "signal.tests.test_filter_design": [*DESIGNS, "tf2sos", "freqz", "freqz_sos", "sosfreqz"],
    "signal.tests.test_fir_filter_design": ["firwin", "kaiser_beta", "kaiser_atten", "kaiserord"],
    "signal.tests.test_windows": ["get_window"],
}

DIFFERENCES = {}
