"""The manual page as man shows it, and completion by the Tab key in each shell."""

import os
import pty
import re
import select
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from program import BUILD, REPOSITORY, absent, commands, refused, sigmill


def needs(program):
    if not shutil.which(program):
        absent("shells", f"`scripts/setup shells` installs {program}")


def squeezed(text):
    """Without white space, since lines break in other places."""
    return "".join(text.split())


def shown(width):
    needs("man")
    done = subprocess.run(
        ["man", "--warnings=w", "-l", "-"],
        input=sigmill("manual").stdout,
        env=os.environ | {"MANWIDTH": str(width), "LC_ALL": "C.UTF-8"},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("width", [60, 80])
def test_the_page_fits_the_terminal(width):
    assert max(map(len, shown(width).splitlines())) <= width


def test_the_page_says_all_that_the_help_does():
    page = shown(80)
    whole = squeezed(page)
    sections = re.split(r"^   (\w+)\n|^STAGES\n", page, flags=re.MULTILINE)
    section_of = dict(zip(sections[1::2], sections[2::2], strict=True))
    for name in commands():
        _, details, example, *lists = sigmill(name, "--help").stdout.split("\n\n")
        assert squeezed(details + example) in squeezed(section_of[name])
        for entry in re.findall(r"^  (?:  )?\S.*(?:\n {26}.*)*", "\n".join(lists), re.MULTILINE):
            if "= " not in entry:  # a list of stage options that were explained before
                assert squeezed(entry) in whole
            if entry.startswith("  --"):
                assert re.search(rf"{entry.split()[0]}[\s,.]", section_of[name])


def test_the_page_names_each_variable_of_ours():
    sources = (path for name in ("src", "cli") for path in (REPOSITORY / name).rglob("*.c"))
    read = set(re.findall(r'getenv\("(SIGMILL_\w+)', "".join(p.read_text() for p in sources)))
    assert read == set(re.findall(r"SIGMILL_\w+", sigmill("manual").stdout))


def offered(line):
    lines = sigmill("completion", "bash", "--", *line.split(" ")).stdout.splitlines()
    return [entry.split("\t")[0] for entry in lines[2:]]


def test_all_commands_options_and_stages_are_offered():
    assert offered("") == offered("help ") == commands()
    for name in commands():
        listed = re.findall(r"^  (--[\w-]+)", sigmill(name, "--help").stdout, re.MULTILINE)
        assert offered(f"{name} -") == ["--help", *listed]
    stages = re.findall(
        r"^  (\w+)", sigmill("--help").stdout.partition("\nStages")[2], re.MULTILINE
    )
    assert [name.rstrip(":") for name in offered("run in out ")] == stages


@pytest.mark.parametrize(
    "line",
    [
        "smooth ",
        "help run ",
        "info in ",
        "run --rate ",
        "run in out gain:",
        "run in out smooth:",
        "run in out lowpass:1,size=",
        "run --size=",
        "run -- in out --",
    ],
)
def test_nothing_is_offered(line):
    assert offered(line) == []


def test_another_shell_is_refused():
    refused("completion", "csh", status=2, naming="bash, zsh or fish")
    refused("completion", status=2, naming="bash|zsh|fish")


# What is typed, with a Tab for each ⇥, and the words that the program then gets.
TYPED = [
    ("env⇥x", "envelope x"),
    ("--threads 2 pyr⇥", "--threads 2 pyramid"),
    ("completion z⇥", "completion zsh"),
    ("plot --ki⇥sp⇥", "plot --kind spectrogram"),
    ("plot --kind=p⇥", "plot --kind=psd"),
    ("fit --kind p⇥", "fit --kind pca"),
    ("run --raw uint1⇥--device au⇥", "run --raw uint16 --device auto"),
    ("run my⇥out", "run 'my take.wav' out"),
    ("run 'my t⇥", "run 'my take.wav'"),
    ("peacoqc a.fcs my⇥--out t⇥", "peacoqc a.fcs 'my take.wav' --out 'two words'"),
    ("synth --spikes=my⇥", "synth '--spikes=my take.wav'"),
    ("run my\\ take.wav --rate=1k b --force te⇥", "run 'my take.wav' --rate=1k b --force teager"),
    ("view in ref⇥med⇥", "view in reference:median"),
    ("view in bandp⇥1,2,ph⇥c⇥ta", "view in bandpass:1,2,phase=causal ta"),
    ("view in whiten:ep⇥1", "view in whiten:epsilon=1"),
    ("view in fir:@ta⇥", "view in fir:@taps.txt"),
    ("view in fir:@two\\ w⇥i⇥", "view in 'fir:@two words/inner.txt'"),
]


class Terminal:
    def __init__(self, words):
        self.end, other = pty.openpty()
        variables = {"PATH": f"{BUILD}:{os.environ['PATH']}", "TERM": "dumb", "HOME": os.getcwd()}
        variables |= {"EDITOR": "", "VISUAL": ""}  # from which zsh would take the keys of vi
        ends = {"stdin": other, "stdout": other, "stderr": other}
        self.process = subprocess.Popen(
            words, env=os.environ | variables, start_new_session=True, **ends
        )
        os.close(other)

    def words_of(self, keys):
        """Types the keys, and has the shell print the line's words instead of running it."""
        os.write(self.end, f"{keys}\x01printf '<%s>' \x05; echo '='END\n".encode())
        seen = b""
        while b"=END" not in seen:
            assert select.select([self.end], [], [], 60)[0], seen
            seen += os.read(self.end, 4096)
        return re.findall(r"<([^<>]*)>", seen.decode().rpartition("'='END")[2])

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.end)


@pytest.fixture
def _files():
    Path("two words").mkdir()
    for name in ("my take.wav", "taps.txt", "two words/inner.txt"):
        Path(name).touch()


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    ("shell", "start"),
    [
        ("bash --norc", 'eval "$(sigmill completion bash)"'),
        ("zsh -f", 'autoload compinit; compinit -Du; eval "$(sigmill completion zsh)"'),
        (
            "zsh -f",
            "sigmill completion zsh >_sigmill; fpath+=$PWD; autoload compinit; compinit -Du",
        ),
    ],
)
def test_the_tab_key(shell, start):
    needs(shell.split()[0])
    Path("start").write_text(start)
    terminal = Terminal(shell.split())
    try:
        terminal.words_of("; source ./start")
        for keys, wanted in TYPED:
            words = terminal.words_of("sigmill " + keys.replace("⇥", "\t"))
            assert [word.rstrip("/") for word in words[1:]] == shlex.split(wanted), keys
    finally:
        terminal.close()


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("env", "envelope"),
        ("plot --ki", "--kind"),
        ("plot --kind=ps", "--kind=psd"),
        ("run my", "my take.wav"),
        ("peacoqc --out tw", "two words/"),
        ("view in bandpass:1,2,phase=c", "bandpass:1,2,phase=causal"),
        ("view in fir:@tap", "fir:@taps.txt"),
    ],
)
def test_fish(line, wanted):
    needs("fish")
    script = "sigmill completion fish | source; complete --do-complete $argv[1]"
    variables = {"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": os.getcwd()}
    printed = subprocess.check_output(
        ["fish", "-c", script, f"sigmill {line}"], text=True, env=os.environ | variables
    )
    assert [entry.split("\t")[0] for entry in printed.splitlines()] == [wanted]
