"""A cube from one of a file's named arrays, with what the others say about it."""

from pathlib import Path

from dendril.errors import InputError
from dendril.io import cf
from dendril.io.axes import cube_axes, refuse_misplaced_bands
from dendril.io.bands import Bands
from dendril.io.choosing import chosen_key
from dendril.io.cube import Axes, Cube, Georeference, arranged, refuse_absurd_size
from dendril.io.folded import folded
from dendril.io.grid import centred_transform, crs_of
from dendril.io.variables import Contents, groups_around


def open_named(contents: Contents, variable: str | None, axes: str | None) -> Cube:
    key, source = chosen_key(contents, variable), contents.source
    chosen, name = contents.variables[key], f"{key!r} in {source}" if key else str(source)
    if not chosen.is_real or len(chosen.shape) not in (2, 3) or min(chosen.shape) < 1:
        raise InputError(
            f"{name} holds {chosen.dtype} in shape {chosen.shape}; "
            "give real numbers as (y, x, band) or (pixel, band)"
        )
    if len(chosen.shape) == 2:
        store, georeference = folded(contents, key, name, axes), Georeference()
    else:
        roles = contents.roles(key)
        order = cube_axes(chosen.shape, name, axes, roles, contents.band_counts)
        refuse_absurd_size(arranged(chosen.shape, order), name)
        store, georeference = chosen.store(order), _georeference(contents, key, order, name)
        is_stated = axes or any(roles) or store.shape[2] in contents.band_counts
        if not is_stated and not hasattr(store, "lazy"):
            refuse_misplaced_bands(store, name)
    files = (source,) if isinstance(source, Path) else ()
    return Cube(
        files[0].name if files else str(source),
        contents.format,
        store,
        _bands(contents, key, store.shape[2], name),
        cf.fill_values(chosen.attributes),
        georeference,
        files,
    )


def _bands(contents: Contents, key: str, count: int, name: str) -> Bands:
    facts = cf.packing(contents.variables[key].attributes)
    for meaning in "wavelengths", "fwhm", "is_good":
        if found := next((v for v in contents.lists(meaning, key) if v.size == count), None):
            facts[meaning] = found.unpacked()
            if meaning == "wavelengths":
                facts["unit"] = cf.text(found.attributes, "units")
    return Bands.of(count, name, **facts)


def _georeference(contents: Contents, key: str, order: Axes, name: str) -> Georeference:
    variables = contents.variables
    if not (chosen := variables[key]).dimensions:
        return Georeference()
    y, x = (variables.get(chosen.dimensions[axis]) for axis in order[:2])
    if not (y and x and y.is_real and x.is_real):
        return Georeference()
    fits = y.shape + x.shape == arranged(chosen.shape, order)[:2]
    if not (fits and (transform := centred_transform(y.unpacked(), x.unpacked()))):
        return Georeference()
    # CF looks in the variable's group and then outwards. Its long form is "name: x y".
    called = cf.text(chosen.attributes, "grid_mapping").partition(":")[0] or "spatial_ref"
    keys = [called[1:]] if called[0] == "/" else [at + called for at in groups_around(key)]
    wkt = next((cf.wkt(variables[at].attributes) for at in keys if at in variables), "")
    return Georeference({"crs": crs_of(wkt, name), "transform": transform})
