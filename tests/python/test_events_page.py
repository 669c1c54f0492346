"""docs/events.md: its commands and its scoring give what it states."""

import re
import shlex

import pytest
from program import REPOSITORY, sigmill

PAGE = (REPOSITORY / "docs" / "events.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def assert_scores_are_those_of(label):
    scored: dict = {}
    exec(blocks("python"), scored)
    cells = PAGE.partition(f"| {label} |")[2].partition("|\n")[0]
    true, found, recall, precision = map(float, cells.replace(",", "").split("|"))
    assert len(scored["true"]) == true
    # Another processor's rounding may move a few troughs across the threshold.
    assert len(scored["found"]) == pytest.approx(found, abs=5)
    assert scored["recall"] == pytest.approx(recall, abs=0.003)
    assert scored["precision"] == pytest.approx(precision, abs=0.003)


def test_the_worked_example_finds_the_bad_channels_and_the_spikes():
    commands = [shlex.split(line)[1:] for line in blocks("sh").replace("\\\n", "").splitlines()]
    printed = "".join(sigmill(*words).stdout for words in commands)
    assert f"\n    {printed.splitlines()[-1]}\n" in PAGE
    assert_scores_are_those_of("as above")
    sigmill(*(word for word in commands[-1] if not word.startswith("whiten")), "--force")
    assert_scores_are_those_of("without `whiten`")
