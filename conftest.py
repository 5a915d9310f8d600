"""Settings for the whole test run, doctests included."""

import os
from pathlib import Path

from hypothesis import settings

ROOT = Path(__file__).parent
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
