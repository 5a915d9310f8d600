"""Sets up ``.venv`` beside this file, then runs the demonstration, the tests or the linters.

Usage: python3 run.py demo | test [pytest options] | lint
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"

# Task -> what it installs, and its commands.
TASKS = {
    "demo": (".", [[PYTHON, "examples/demo.py"]]),
    "test": (".[test]", [[PYTHON, "-m", "pytest", "-q", "-n", "auto", *sys.argv[2:]]]),
    "lint": (
        ".[test,lint]",
        [
            [PROGRAMS / "ruff", "check", "."],
            [PROGRAMS / "ruff", "format", "--check", "."],
            [PROGRAMS / "mypy"],
            [PROGRAMS / "lint-imports"],
        ],
    ),
}


def call(command):
    try:
        status = subprocess.call(command, cwd=ROOT)
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)


def install(requirement):
    settings = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT} {requirement}".encode()
    done = ENVIRONMENT / f"installed-{hashlib.sha256(settings).hexdigest()[:12]}"
    if done.exists():
        return
    print(f"Installing into {ENVIRONMENT} (once) ...", flush=True)
    # Debian's Python cannot put pip in a new environment, so the pip outside installs into it.
    outside = subprocess.run([sys.executable, "-m", "pip", "--help"], capture_output=True)
    use_outside = b"--python" in outside.stdout
    venv.create(ENVIRONMENT, with_pip=not use_outside, symlinks=os.name != "nt")
    pip = (
        [sys.executable, "-m", "pip", "--python", PYTHON] if use_outside else [PYTHON, "-m", "pip"]
    )
    call([*pip, "install", "--quiet", "--disable-pip-version-check", "--editable", requirement])
    done.touch()


if __name__ == "__main__":
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit("roughcut needs Python 3.15 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands:
        call(command)
