"""The report: failures, and a table of counts in Markdown."""

from collections import Counter, defaultdict

import scipy

OUTCOMES = ("passed", "listed", "failed", "set aside")


def print_row(name, outcomes):
    counts = Counter(outcomes)
    print(f"| {name} | {' | '.join(str(counts[outcome]) for outcome in OUTCOMES)} |")


def print_differences(results, verbose):
    by_reason = defaultdict(list)
    for result in results:
        if result.outcome == "listed":
            by_reason[result.reason].append(result)
    for reason, listed in by_reason.items():
        print(f"{len(listed):5} listed: {reason}")
        for result in listed if verbose else []:
            print(f"        {result.name}: {result.error or '; '.join(result.reworded)}")


def print_share(what, passes):
    share = sum(passes) / max(len(passes), 1)
    print(f"{sum(passes):,} of {len(passes):,} {what} pass ({share:.1%})")


def print_report(results, patterns, verbose):
    """A test counts for each function that it calls, and once in the total."""
    for result in results:
        if result.outcome == "failed":
            print(f"FAILED {result.name}: {result.error}")
    print_differences(results, verbose)
    for pattern in sorted(set(patterns) - {result.pattern for result in results}):
        print(f"listed, but no such test fails: {pattern}")

    print(f"\n| function | {' | '.join(OUTCOMES)} |\n|---|--:|--:|--:|--:|")
    for name in sorted(set().union(*(result.called | result.unsupported for result in results))):
        own = [result for result in results if name in result.called | result.unsupported]
        print_row(f"`{name}`", [result.outcome for result in own])
    outcomes = [result.outcome for result in results]
    print_row("all", outcomes)

    print(f"\nSciPy {scipy.__version__}, on supported types:")
    counted = [result for result in results if result.outcome != "set aside"]
    print_share("cases", [result.outcome == "passed" for result in counted])
    # A few tests have most of the cases, so this count is the stricter one.
    tests = defaultdict(list)
    for result in counted:
        tests[result.test].append(result)
    passes = [all(case.outcome == "passed" for case in cases) for cases in tests.values()]
    print_share("tests, with all their cases,", passes)
    passes = [not any(case.error for case in cases) for cases in tests.values()]
    print_share("tests, whatever their messages' words,", passes)
