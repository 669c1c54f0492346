"""Peaks."""

SELECTION = {"signal.tests.test_peak_finding": ["find_peaks", "peak_prominences", "peak_widths"]}

DIFFERENCES = {
    "nothing warns of a prominence or a width of 0": [
        "test_peak_finding.py::TestPeak*::test_warnings"
    ],
    "a negative prominence is refused": [
        "test_peak_finding.py::TestPeakWidths::test_no_zero_division_with_prominence_data"
    ],
}
