"""What only a process of its own can show: the first run, a terminal and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from roughcut.cli import output
from roughcut.kernels.jit import kernel
from tests.paths import SAVED

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")

_DEAF_WHILE_WRITING = """
import pathlib, time
from roughcut.cli.process import take_over_process
from roughcut.files.write import replacing

take_over_process()
with replacing(pathlib.Path("out.csv")) as draft:
    draft.write_text("half")
    while True:
        try:
            print("writing", flush=True)
            time.sleep(60)
        except KeyboardInterrupt, SystemExit:
            pass
"""


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_work_that_does_not_hear_it_and_leaves_no_draft(tmp_path, name):
    number = getattr(signal, name)
    (tmp_path / "out.csv").write_text("old")
    with subprocess.Popen(
        [sys.executable, "-c", _DEAF_WHILE_WRITING],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        # A test run in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"writing\n"
            process.send_signal(number)
            assert process.wait(30) == 128 + number
        finally:
            process.kill()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def _run_kernel(function):
    with output.working():
        function(1)
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.join()


@pytest.mark.parametrize(("writable", "advice"), [(True, "reuse"), (False, "NUMBA_CACHE_DIR")])
def test_compiling_is_announced_once(writable, advice, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(output, "_SECONDS_BEFORE_NOTICE", 0)
    source, names = "def twice(x): return 2 * x", {"__name__": "roughcut.kernels"}
    path = tmp_path / "twice.py"
    if writable:  # Numba keeps no code for a function without a file
        path.write_text(source)
    exec(compile(source, path, "exec"), names)
    twice = kernel(names["twice"])
    _run_kernel(twice)
    out, err = capsys.readouterr()
    assert (out, err.count("Compiling"), advice in err) == ("", 1, True)
    _run_kernel(twice)
    assert capsys.readouterr().err == ""


def _run(*arguments, **options):
    command = [sys.executable, "-m", "roughcut", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture
def applying(tmp_path):
    (tmp_path / "new.csv").write_text("celsius,plan\n1,pro\n")
    return "apply", SAVED / "version-1.json", tmp_path / "new.csv", "-o", tmp_path / "größe.csv"


def test_a_name_that_standard_output_cannot_encode_is_escaped(applying):
    done = _run(*applying, stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, r"gr\xf6\xdfe.csv" in done.stdout) == (0, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_full_disk_under_standard_output_is_one_line(applying, options):
    with open("/dev/full", "w") as full:
        done = _run(*applying, *options, stdout=full)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot write the results: No space")
    assert "Traceback" not in done.stderr


def test_lack_of_memory_is_one_line(cli, applying, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr("roughcut.files.read.open_source", exhaust)
    run = cli(*applying)
    assert (run.status, run.err.count("\n"), "Out of memory" in run.err) == (1, 1, True)
