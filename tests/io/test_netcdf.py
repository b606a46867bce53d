"""What HDF5 and NetCDF-4 add to a plain file of named arrays."""

import h5py
import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from dendril.errors import FileError
from dendril.io import open_cube
from tests.io.cubes import TRANSFORM, VALUES, WAVELENGTHS, assert_holds, refusal

WIDE = np.tile(VALUES, (3, 2, 4))  # for chunks that are large enough to be inflated directly


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.nc"


def write(path, values=VALUES, attributes=(), **storage):
    with h5py.File(path, "w") as file:
        file.create_dataset("r", data=values, **storage).attrs.update(attributes)
    return path


def test_netcdf_conventions(tmp_path):
    stored = VALUES.copy()
    stored[1, 2] = -1
    axes = {"w": np.divide(WAVELENGTHS, 1e9), "x": 500_015 + 30 * np.arange(37)}
    axes["y"] = 3_999_985 - 30 * np.arange(21)
    with h5py.File(tmp_path / "a.nc", "w") as file:
        data = file.create_dataset("group/r", data=stored.T, chunks=(5, 8, 4), compression="gzip")
        data.attrs.update(scale_factor=[0.5], add_offset=1.0, _FillValue=np.int16([-1]))
        for dimension, key, values in zip(
            data.dims, ("band", "x", "y"), axes.values(), strict=True
        ):
            file.create_dataset(key, data=values).make_scale()
            dimension.attach_scale(file[key])
        file["band"].attrs["units"] = np.bytes_("m")
    cube = open_cube(tmp_path / "a.nc")
    assert_array_equal(cube.read(), np.where(stored < 0, np.nan, stored / 2 + 1))
    assert_allclose(cube.wavelengths, WAVELENGTHS)
    assert cube.georeference.profile["transform"] == TRANSFORM


def test_hdf5_wavelengths_as_an_attribute(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("r", data=VALUES).attrs["wavelength"] = WAVELENGTHS
    assert_array_equal(open_cube(tmp_path / "a.h5").wavelengths, WAVELENGTHS)


@pytest.mark.parametrize(
    ("attributes", "low", "high"),
    [
        ({"valid_range": np.int16([10, 100])}, 10, 100),
        ({"valid_min": np.int16(10)}, 10, np.inf),
        ({"valid_max": np.int16(100), "scale_factor": 0.5}, 0, 100),
        ({"valid_range": [5.0, 50.0], "scale_factor": 0.5}, 10, 100),
    ],
)
def test_values_outside_the_valid_range_are_no_data(path, attributes, low, high):
    expected = np.where((low <= VALUES) & (high >= VALUES), VALUES, np.nan)
    found = open_cube(write(path, attributes=attributes)).read()
    assert_array_equal(found, expected * attributes.get("scale_factor", 1))


def test_unsigned_values_in_a_signed_type(path):
    counts = VALUES.astype("u2") * 500
    counts[2, 3] = 65535
    write(path, counts.view("i2"), {"_Unsigned": "true", "_FillValue": np.int16(-1)})
    assert_array_equal(open_cube(path).read(), np.where(counts == 65535, np.nan, counts))


def test_what_was_never_written_is_no_data(path):
    with h5py.File(path, "w") as file:
        storage = {"chunks": (21, 37, 20), "compression": "gzip", "fillvalue": 9.96921e36}
        file.create_dataset("r", WIDE.shape, "f4", **storage)[:42] = WIDE[:42]
    assert_array_equal(open_cube(path).read(), np.r_[WIDE[:42], np.nan * WIDE[42:]])


@pytest.mark.parametrize("mapping", ["crs", "crs: x y", "/crs"])
def test_grid_in_a_group_with_packed_coordinates(path, mapping):
    with h5py.File(path, "w") as file:
        data = file.create_dataset("scene/r", data=VALUES)
        data.attrs["grid_mapping"] = np.array([mapping], h5py.string_dtype())
        file["/crs" if mapping[0] == "/" else "scene/crs"] = 0
        crs = file.get("crs") or file["scene/crs"]
        crs.attrs["crs_wkt"] = rasterio.CRS.from_epsg(32633).to_wkt()
        for axis, (step, first) in enumerate([(-30, 3_999_985), (30, 500_015)]):
            scale = file.create_dataset("yx"[axis], data=np.arange(data.shape[axis], dtype="i2"))
            scale.attrs.update(scale_factor=float(step), add_offset=float(first))
            data.dims[axis].attach_scale(scale)
    profile = open_cube(path).georeference.profile
    assert (profile["crs"].to_epsg(), profile["transform"]) == (32633, TRANSFORM)


def test_a_dimension_with_no_variable_hides_no_wavelengths(path):
    with h5py.File(write(path), "r+") as file:
        bare = file.create_dataset("wavelength", (5,), "f4")
        bare.make_scale("This is a netCDF dimension but not a netCDF variable.         5")
        file["wl"] = WAVELENGTHS
    assert_array_equal(open_cube(path).wavelengths, WAVELENGTHS)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "<f8"])
@pytest.mark.parametrize("extra", [{}, {"shuffle": True}, {"fletcher32": True}])
def test_deflated_chunks(path, dtype, extra):
    write(path, WIDE.astype(dtype), chunks=(40, 50, 9), compression="gzip", **extra)
    assert_holds(open_cube(path), WIDE)


def test_a_changed_byte_in_a_deflated_chunk_is_caught(path):
    cube = open_cube(write(path, WIDE, chunks=WIDE.shape, compression="gzip", compression_opts=0))
    damaged = bytearray(path.read_bytes())
    damaged[-5000] ^= 1
    path.write_bytes(damaged)
    with pytest.raises(FileError, match="damaged"):
        cube.read()


def test_an_unknown_compression_is_named(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("r", VALUES.shape, "i2", compression=399, allow_unknown_filter=True)
    assert "filter 399" in refusal(path)


def test_a_long_preamble_and_short_addresses(path):
    layout = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    layout.set_userblock(2048)
    layout.set_sizes(4, 4)
    with h5py.File(h5py.h5f.create(bytes(path), fcpl=layout)) as file:
        file["r"], file["band"] = VALUES, WAVELENGTHS
        file["band"].attrs["units"] = "nm"
    assert_holds(cube := open_cube(path))
    assert_array_equal(cube.wavelengths, WAVELENGTHS)


def test_links_in_a_circle(path):
    with h5py.File(write(path), "r+") as file:
        file["group/root"], file["soft"], file["again"] = file, h5py.SoftLink("/soft"), file["r"]
    assert_holds(open_cube(path))


@pytest.mark.parametrize("kind", ["link", "virtual", "raw"])
@pytest.mark.parametrize("key", ["cube", "location/glt_x"])
def test_other_files_are_not_read(path, tmp_path, kind, key):
    other = write(tmp_path / "other.h5")
    with h5py.File(write(path), "r+") as file:
        if kind == "link":
            file[key] = h5py.ExternalLink(other, "r")
        elif kind == "raw":
            file.create_dataset(key, VALUES.shape, "i2", external=[(other, 0, VALUES.nbytes)])
        else:
            layout = h5py.VirtualLayout(VALUES.shape, "i2")
            layout[:] = h5py.VirtualSource(other, "r", VALUES.shape)
            file.create_virtual_dataset(key, layout)
    for message in refusal(path), refusal(path, variable=key):
        assert f"{key!r} in another file" in message
    assert_holds(open_cube(path, variable="r"))


def test_a_file_that_this_program_has_not_closed(path):
    with h5py.File(path, "w") as file:
        file["r"] = VALUES
        assert_holds(open_cube(path))
