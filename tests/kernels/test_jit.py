import numba
import pytest
from numba.core.caching import IndexDataCacheFile
from numba.experimental import jitclass

from roughcut.kernels import jit


@pytest.fixture
def compile_anew(tmp_path, monkeypatch):
    """Define and call a kernel as a new process would, and tell whether it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (path := tmp_path / "twice.py").write_text("def twice(x): return 2 * x")

    def run():
        names = {"__name__": "roughcut.kernels"}
        exec(compile(path.read_text(), path, "exec"), names)
        twice = jit.kernel(names["twice"])
        assert twice(4) == 8
        return bool(twice.stats.cache_hits)

    return run


def test_a_change_in_any_kernel_file_outdates_the_cache(compile_anew, monkeypatch):
    assert [compile_anew(), compile_anew()] == [False, True]
    monkeypatch.setattr(jit, "_digest_of_kernels", lambda: "after an upgrade")
    assert [compile_anew(), compile_anew()] == [False, True]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_mended(compile_anew, tmp_path, pattern):
    compile_anew()
    for path in tmp_path.rglob(pattern):
        path.write_bytes(b"")
    assert [compile_anew(), compile_anew()] == [False, True]


def test_a_cache_that_cannot_be_written_is_done_without(compile_anew, monkeypatch):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", refuse)
    assert [compile_anew(), compile_anew()] == [False, False]


def test_numba_code_of_others_still_compiles():
    @jitclass([("size", numba.int64)])
    class Box:
        def __init__(self, size):
            self.size = size

    assert Box(3).size == 3
