import threading
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dendril import demo_scene, open_cube, thread_limit, unmix
from dendril.errors import FileError
from dendril.io.arrays import ArrayStore
from dendril.kernels.threads import thread_count
from dendril.scenes.fitting import Job
from dendril.scenes.mapping import Overview, mapped
from dendril.scenes.workers import Block, Threads
from tests.io.cubes import write_envi, write_tiff
from tests.scenes.streamed import assert_same, messy_values, use_windows_of


def write_npy(path, values):
    np.save(path.with_suffix(".npy"), values)
    return path.with_suffix(".npy")


TILES = {"tiled": True, "blockxsize": 48, "blockysize": 32}
LAYOUTS = {
    "BIL": lambda path, values: write_envi(path, values, "bil"),
    "BIP": lambda path, values: write_envi(path, values.astype(">f4"), "bip"),
    "BSQ": lambda path, values: write_envi(path, values, "bsq"),
    "tiled": lambda path, values: write_tiff(path, values, **TILES),
    "compressed": lambda path, values: write_tiff(path, values, compress="deflate", **TILES),
    "Fortran": lambda path, values: write_npy(path, np.asfortranarray(values)),
}


class WatchedStore(ArrayStore):
    def __init__(self, values, on_read):
        super().__init__(values)
        self.on_read = on_read

    def read(self, window):
        self.on_read(window)
        return super().read(window)


@pytest.fixture(autouse=True)
def streamed(monkeypatch):
    monkeypatch.setattr("dendril.scenes.keeping._MEMORY_BYTES", 0)
    monkeypatch.setattr("dendril.scenes.keeping._DECODING", np.inf)
    use_windows_of(2000, monkeypatch)


@pytest.fixture(scope="module")
def expected():
    """Made in one window, before `streamed` acts."""
    result = unmix(messy_values())
    assert len(open_cube(messy_values()).windows()) == 1
    assert result.summary["pixels"]["valid"] == 120 * 120 - 60
    return result


@pytest.mark.parametrize("pixels", [130, 777, 9000])
def test_the_size_of_windows_changes_nothing(expected, monkeypatch, pixels):
    use_windows_of(pixels, monkeypatch)
    assert_same(unmix(messy_values()), expected)


@pytest.mark.parametrize("write", LAYOUTS.values(), ids=LAYOUTS)
def test_the_layout_changes_nothing(expected, tmp_path, write):
    assert_same(unmix(write(tmp_path / "scene.img", messy_values())), expected)


@pytest.mark.parametrize("threads", [1, 5])
def test_the_number_of_threads_changes_nothing(expected, threads):
    with thread_limit(threads):
        assert_same(unmix(messy_values()), expected)


@pytest.mark.parametrize("size", [120, 220])
@pytest.mark.parametrize(("choice", "passes"), [("auto", 5), ("counted", 5), ("given", 3)])
def test_the_number_of_passes_is_fixed(size, choice, passes):
    cube, library, _ = demo_scene(0, size)
    values, reads = cube.read()[..., ::4], np.zeros((size, size), int)
    store = WatchedStore(values, lambda window: np.add(reads[window], 1, out=reads[window]))
    options = {"counted": {"n_endmembers": 5}, "given": {"endmembers": library.spectra[:, ::4]}}
    unmix(replace(open_cube(values), store=store), **options.get(choice, {}))
    assert np.unique(reads).tolist() == [passes]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("free", [10**12, 10**6])
def test_a_scene_that_is_slow_to_decode_is_read_once_if_the_disk_has_room(
    expected, monkeypatch, order, free
):
    monkeypatch.setattr("dendril.scenes.keeping._DECODING", -1)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    values, reads = messy_values().copy(order), []
    cube = replace(open_cube(values), store=WatchedStore(values, reads.append))
    assert_same(unmix(cube), expected)
    assert (len(reads) == len(cube.windows())) == (free > values.nbytes)


def test_memory_does_not_grow_with_the_scene(tmp_path):
    tile, random = demo_scene(0, 100).cube.read()[..., ::4], np.random.default_rng(0)

    def peak(copies):
        values = np.tile(tile, (copies, 1, 1))
        values += 0.003 * random.standard_normal(values.shape, np.float32)
        path = write_envi(tmp_path / f"{copies}.img", values)
        tracemalloc.start()
        try:
            with thread_limit(1), Job(path, 5).fitted() as fit:
                assert sum(maps.residual.size for maps in mapped(fit, Overview.before(fit))) == (
                    copies * 100 * 100
                )
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # loads the compiled code
    assert peak(40) < 1.2 * peak(10)


def blocks_of(values):
    return [Block(window) for window in open_cube(values).windows()]


def test_one_thread_reads_on_while_it_computes():
    values, read = messy_values(), threading.Semaphore(0)
    blocks, calls = blocks_of(values)[:2], []

    def work(_, block):
        """The first call can end only when the other block has been read too."""
        calls.append(block)
        return len(calls) > 1 or (read.acquire(timeout=10) and read.acquire(timeout=10))

    with thread_limit(1):
        workers = Threads(WatchedStore(values, lambda _: read.release()).read)
        assert list(workers.map(work, blocks)) == [True, True]


def test_readers_do_not_compute_beyond_the_limit():
    busy = threading.Lock()

    def work(*_):
        is_alone = busy.acquire(blocking=False)
        threading.Event().wait(0.005)
        if is_alone:
            busy.release()
        return is_alone, thread_count()

    with thread_limit(1):
        results = Threads(ArrayStore(messy_values()).read).map(work, blocks_of(messy_values()))
        assert {(*result, thread_count()) for result in results} == {(True, 1, 1)}


def test_a_file_that_shrinks_mid_run_stops_it(tmp_path):
    header = write_envi(tmp_path / "scene.img", messy_values())

    def shrink(stage, *_):
        if stage == "Mapping":
            (tmp_path / "scene.img").write_bytes(b"\0" * 100_000)

    with pytest.raises(FileError, match="ends before its data"):
        unmix(header, 5, progress=shrink)
