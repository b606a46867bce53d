"""EnMAP: a plain image, described by the METADATA.XML beside it."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from dendril.errors import FileError, InputError
from dendril.io.bands import Bands
from dendril.io.cube import Cube
from dendril.io.reading import binary_file, file_size, files_named

_METADATA = r"METADATA\.XML"
_IMAGE = r"SPECTRAL_IMAGE(_COG)?\.(TIFF?|BSQ|BIL|BIP)"
_PART = re.compile(rf"(?P<scene>.*)((?P<xml>{_METADATA})|{_IMAGE}|SPECTRAL_IMAGE\.HDR)", re.I)
_MOST_MEGABYTES = 32
_BACKGROUND = "specific/backgroundValue"
_MEAN_OF_EMPTY_BAND = "-1000000"


def open_enmap(path: Path, open_image: Callable[[Path], Cube]) -> Cube | None:
    """The product that `path` belongs to, or None if it is no part of one."""
    if not (part := _PART.fullmatch(path.name)):
        return None
    scene = part["scene"]
    xml = path if part["xml"] else next(iter(_beside(path, scene, _METADATA)), None)
    if xml is None:
        return None
    root = _parse(xml)
    if root.tag != "level_X" and not scene.upper().startswith("ENMAP"):
        return None  # DESIS, for one, names its files in the same way
    level = root.findtext("base/level", "").strip()
    if level == "L1B":
        raise InputError(f"{xml} is EnMAP L1B, whose two images are not aligned; give L2A or L1C")
    image = open_image(_only_image(xml, scene) if part["xml"] else path)
    background = [_number(root, _BACKGROUND, xml)] if root.findtext(_BACKGROUND) else []
    return replace(
        image,
        format=f"EnMAP {level}".strip(),
        bands=_bands(root, xml, image),
        no_data=tuple(dict.fromkeys([*image.no_data, *background])),
        files=(*image.files, xml),
    )


def _beside(path: Path, scene: str, ending: str) -> list[Path]:
    named = files_named(path, scene)
    return [file for file in named if re.fullmatch(ending, file.name[len(scene) :], re.I)]


def _only_image(xml: Path, scene: str) -> Path:
    images = _beside(xml, scene, _IMAGE)
    if not images:
        raise FileError(f"{xml} has no image; put its SPECTRAL_IMAGE (GeoTIFF or ENVI) beside it")
    if len(images) > 1:
        names = " and ".join(image.name for image in images)
        raise InputError(f"{xml} describes {names}; give one of those")
    return images[0]


def _parse(xml: Path) -> Element:
    if file_size(xml) > _MOST_MEGABYTES * 10**6:
        raise InputError(f"{xml} is over {_MOST_MEGABYTES} MB, the limit for metadata; check it")
    with binary_file(xml) as file:
        try:
            return ElementTree.parse(file).getroot()
        except (ElementTree.ParseError, LookupError, ValueError) as error:  # or an odd encoding
            raise FileError(
                f"{xml} is cut short or damaged ({error}); download it again"
            ) from error


def _bands(root: Element, xml: Path, image: Cube) -> Bands:
    entries = root.findall("specific/bandCharacterisation/bandID")
    if len(entries) != len(image.bands):
        raise InputError(
            f"{xml} describes {len(entries)} bands, but {image.name} has {len(image.bands)}; "
            "give the image as it was downloaded, or rename it to open it without the XML"
        )

    def listed(tag: str) -> list[float]:
        return [_number(entry, tag, xml) for entry in entries]

    statistics = root.findall(f"product/bandStatistics/bandID[mean='{_MEAN_OF_EMPTY_BAND}']")
    empty = {entry.get("number") for entry in statistics}
    # The XML's gains apply to the delivered integers. Floats were converted by some other tool.
    is_converted = image.store.dtype.kind == "f"
    return Bands.of(
        len(entries),
        xml.name,
        wavelengths=listed("wavelengthCenterOfBand"),
        fwhm=listed("FWHMOfBand"),
        gains=image.bands.gains if is_converted else listed("GainOfBand"),
        offsets=image.bands.offsets if is_converted else listed("OffsetOfBand"),
        is_good=image.bands.is_good & [entry.get("number") not in empty for entry in entries],
    )


def _number(parent: Element, tag: str, xml: Path) -> float:
    try:
        return float(parent.findtext(tag, ""))
    except ValueError:
        raise InputError(f"{xml} lacks a number for {tag}; download it again") from None
