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

DIFFERENCES = {
    "the signal decides a filter's precision, and a state is float64": [
        *[
            f"test_upfirdn.py::TestUpfirdn::test_vs_naive[*-{taps}-{signal}]"
            for taps in ("int64", "float64", "complex128")
            for signal in ("float32", "complex64")
        ],
        "test_upfirdn.py::TestUpfirdn::test_vs_naive_delta[*-float32]",
        "test_upfirdn.py::TestUpfirdn::test_vs_naive_delta[*-complex64]",
        "test_upfirdn.py::TestUpfirdn::test_vs_convolve[*-float32]",
        "test_upfirdn.py::TestUpfirdn::test_vs_convolve[*-complex64]",
        "test_signaltools.py::TestLinearFilter*::test_empty_zi*",
        "test_signaltools.py::TestSOSFilt::test_sosfilt_zi[*-float32]",
        "test_signaltools.py::TestSOSFilt::test_sosfilt_zi[*-complex64]",
        "test_signaltools.py::TestDecimate::test_float16_upcast",
        "test_signaltools.py::TestOAConvolve::test_single_element*",
    ],
    "integers are filtered, and xp goes with any window, where SciPy refuses": [
        "test_signaltools.py::TestLinearFilter*::test_invalid_params*",
        "test_signaltools.py::test_lfilter_notimplemented_input*",
        "test_windows.py::TestGetWindow::test_invalid_inputs*",
        "test_windows.py::TestGetWindow::test_general_cosine*",
    ],
    "the test asks for SciPy's own rounding of a filter or its window": [
        "test_signaltools.py::TestConvolve::test_convolve_method*",
        "test_signaltools.py::TestDecimate::test_complex_fir_dlti*",
        "test_windows.py::TestGetWindow::test_dpss*",
        "test_windows.py::TestGetWindow::test_kaiser_float*",
    ],
    "a convolution of integers saturates": [
        "test_signaltools.py::TestCorrelateReal::test_*int8]",
    ],
    "a NaN does not spoil all of a convolution, so there is no warning that it does": [
        "test_signaltools.py::TestFFTConvolve::test_fft_nan*",
    ],
    "designs go to order 64, and attenuate more than they ripple": [
        "test_filter_design.py::TestEllipord::test_lowpass_1000dB*",
        "test_filter_design.py::TestBessel::test_norm_*",
        "test_filter_design.py::TestEllip::test_degenerate*",
    ],
    "there are no analogue sections": [
        "test_filter_design.py::TestTf2Sos::test_analog*",
        "test_filter_design.py::TestIIRFilter::test_analog_sos*",
    ],
}
