"""The examples of the pages on pipelines. Those that need a cluster are marked `py`."""

import re

import pytest
from program import REPOSITORY


@pytest.mark.parametrize(
    ("page", "package"), [("python-pipelines.md", "spikeinterface"), ("dask.md", "dask.array")]
)
def test_the_examples_run(page, package):
    pytest.importorskip(package)
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
