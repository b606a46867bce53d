import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dendril.errors import DendrilError, InputError
from dendril.io.bands import Bands
from dendril.io.libraries import read_library, write_endmembers

SPECTRA = np.array([[0.5, 0.125, 0.75], [0.25, 0.625, 0.375]])
COLUMNS = "400,0.5,0.25\n500,0.125,0.625\n600,0.75,0.375\n"
ROWS = "soil,0.5,0.125,0.75\ngrass,0.25,0.625,0.375\n"
LAYOUTS = {
    "columns": "wavelength,soil,grass\n" + COLUMNS,
    "columns without a heading": ",soil,grass\n" + COLUMNS,
    "columns with units and groups": ",Bare,Plant\nWavelength,soil,grass\nnm,-,-\n" + COLUMNS,
    "micrometres": "Wavelength (µm);soil;grass\n0,4;0,5;0,25\n0,5;0,125;0,625\n0,6;0,75;0,375",
    "columns among others": "band,soil,note,wvl,grass,wvl\n"
    "1,0.5,a,400,0.25,400\n2,0.125,,500,0.625,500\n3,0.75,b,600,0.375,600\n",
    "columns before band numbers": "wavelength,soil,grass,Channel\n"
    "400,0.5,0.25,1\n500,0.125,0.625,2\n600,0.75,0.375,3\n",
    "ENVI ASCII": "ENVI ASCII Plot File\nColumn 1: X Axis\nColumn 2: soil~~1\nColumn 3: grass~~2\n"
    + COLUMNS.replace(",", "   "),
    "rows": "Class,400,500,600\n" + ROWS,
    "rows under a title": "My library\nwavelength,400,500,600\n" + ROWS,
    "rows with units": ",400 nm,500 nm,600 nm\n" + ROWS,
    "rows from R": "name,X0.4,X0.5,X0.6\n" + ROWS,
    "rows among labels": ",class,name,lat,400,500,600,level_1\n"
    "0,bare,soil,52.5,0.5,0.125,0.75,a\n1,plant,grass,52.6,0.25,0.625,0.375,b\n",
}
NAMES = [
    ("=soil", "grass, séchée"),
    ("400", "500"),
    ("NA", "band"),
    ("wavelength", "nm"),
    ("FWHM", "bbl"),
    ("Wavenumber 2", "resolution"),
    ("bbl (material)", "soil (material)"),
]
HEADER = """ENVI
samples = 3
lines = 2
bands = 1
header offset = 4
file type = ENVI Spectral Library
data type = 2
byte order = 1
reflectance scale factor = 1000
data ignore value = -9999
wavelength units = Micrometers
wavelength = {0.4, 0.5, 0.6}
fwhm = {0.01, 0.01, 0.02}
bbl = {1, 1, 0}
spectra names = {dry soil,
 grass}
"""


@pytest.fixture
def read(tmp_path):
    def read_string(text):
        (tmp_path / "library.csv").write_bytes(text.encode())
        return read_library(tmp_path / "library.csv")

    return read_string


@pytest.fixture
def sli(tmp_path):
    (tmp_path / "a.hdr").write_text(HEADER)
    np.array([0, 0, 500, -9999, 750, 250, 625, 375], ">i2").tofile(tmp_path / "a.sli")
    return tmp_path / "a.sli"


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_library(read, text):
    library = read(text)
    assert (library.name, library.names) == ("library.csv", ("soil", "grass"))
    assert_array_equal(library.spectra, SPECTRA)
    assert_array_equal(library.bands.wavelengths, [400, 500, 600])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (COLUMNS, ("Spectrum 1", "Spectrum 2")),
        ("400,500,600\n0.5,0.125,0.75\n0.25,0.625,0.375\n", ("Spectrum 1", "Spectrum 2")),
        (",0,1\n" + COLUMNS, ("0", "1")),
        ("id,400,500,600\n" + ROWS.replace("soil", "17").replace("grass", "18"), ("17", "18")),
    ],
)
def test_spectra_need_no_words_for_names(read, text, names):
    library = read(text)
    assert library.names == names
    assert_array_equal(library.spectra, SPECTRA)


@pytest.mark.parametrize(
    ("header", "numbers"), [("name,B2,B3,B7", [2, 3, 7]), ("name,0,1,2", [1, 2, 3])]
)
def test_band_numbers_are_not_taken_for_wavelengths(read, header, numbers):
    bands = read(f"{header}\n{ROWS}").bands
    assert (bands.numbers.tolist(), bands.wavelengths) == (numbers, None)


def test_markers_and_bad_bands_are_missing_and_widths_are_no_spectrum(read):
    library = read("wavelength,FWHM,bbl,soil\n400,5,1,-1.23e34\n500,6,1,\n600,7,0,1\n700,8,1,2\n")
    assert_array_equal(library.spectra, [[np.nan, np.nan, np.nan, 2]])
    assert library.bands.fwhm.tolist() == [5, 6, 7, 8]


def test_a_column_is_flags_only_if_it_holds_zeros_and_ones(read):
    assert read("wavelength,bbl,soil\n400,0.5,1\n500,0,2\n").names == ("bbl", "soil")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,class\nsoil,bare\n", "only text"),
        ("wavelength,soil\n400,\n500,\n", "no values"),
        ("wavelength,soil\nabout 400,1\n500,2\n", "line 2, column 1: 'about 400'"),
        ("wavelength,soil\n400,1\n500,oops\n", "line 3, column 2: 'oops'"),
        ("wavelength,soil,grass\n400,1,5%\n500,2,6%\n", "line 2, column 3: '5%'"),
        ("name,400,,600\nsoil,1,2,3\n", "line 1, column 3: '' is not a wavelength"),
        ("wvl,a,wvl,b\n400,1,410,1\n500,2,520,2\n", "different wavelengths in columns 1 and 3"),
        ("wavelength,soil\n-1.23e34,1\n500,2\n", "line 2, column 1: '-1.23e34'"),
        ("name,400,5.0.0,600\nsoil,1,2,3\n", "line 1, column 3: '5.0.0'"),
        ("name,400,500\na,1,2\nb,3,4\nTotal,4,6\n", "line 4, column 1: 'Total' adds up the rows"),
        ("wavenumber,soil\n4000,1\n3000,2\n", "wavenumbers"),
        ("band,soil\n1,1\n1,2\n", "band numbers that repeat"),
        ("soil,grass\n0.5,0.1\n0.2,0.3\n0.4,0.2\n", "line 1: the bands are unclear"),
        ("400,500,600\n450,520,610\n480,530,620\n", "line 1: this row or the first column"),
    ],
)
def test_a_doubtful_table_is_refused(read, text, message):
    with pytest.raises(InputError, match=rf"library\.csv.*{message}"):
        read(text)


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("wavelengths", [None, [400.123456, 0, 1000.1, 999, 0, 0, 999]])
@pytest.mark.parametrize("kept", [[0, 2, 3, 6], [2]])
def test_endmembers_read_back_exactly(tmp_path, names, wavelengths, kept):
    bands = Bands.of(7, "scene", wavelengths=wavelengths).take(np.array(kept))
    spectra = np.random.default_rng(0).normal(size=(2, len(kept))).astype(np.float32)
    write_endmembers(tmp_path / "endmembers.csv", bands, names, spectra)
    library = read_library(tmp_path / "endmembers.csv")
    assert library.names == names
    assert_array_equal(library.spectra, spectra)
    assert_array_equal(library.bands.wavelengths, bands.wavelengths)
    assert wavelengths or library.bands.numbers.tolist() == bands.numbers.tolist()


@pytest.mark.parametrize("suffix", [".sli", ".hdr"])
def test_an_envi_library_is_scaled_and_masked(sli, suffix):
    library = read_library(sli.with_suffix(suffix))
    assert library.names == ("dry soil", "grass")
    assert_array_equal(library.spectra, [[0.5, np.nan, np.nan], [0.25, 0.625, np.nan]])
    assert library.bands.wavelengths.tolist() == [400, 500, 600]
    assert library.bands.fwhm.tolist() == [10, 10, 20]
    assert set(library.files) == {sli, sli.with_suffix(".hdr")}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lines = 2", "lines = 3", "truncated"),
        ("dry soil", "dry, soil", "must list 2 names, not 3"),
        ("bands = 1", "bands = 3", "an image, not a spectral library"),
    ],
)
def test_a_faulty_envi_library_is_refused(sli, old, new, message):
    sli.with_suffix(".hdr").write_text(HEADER.replace(old, new))
    with pytest.raises(DendrilError, match=message):
        read_library(sli)


def test_one_gain_serves_the_whole_library(sli):
    sli.with_suffix(".hdr").write_text(
        HEADER.replace("reflectance scale factor = 1000", "data gain values = {2}")
    )
    assert read_library(sli).spectra[1, :2].tolist() == [500, 1250]


def test_an_envi_library_needs_its_header(sli):
    sli.with_suffix(".hdr").unlink()
    with pytest.raises(InputError, match=r"put a\.hdr in its folder"):
        read_library(sli)


@pytest.mark.parametrize(
    ("file", "shape", "last_name", "first_wavelength", "third_value"),
    [
        ("libraries/library_berlin.sli", (75, 177), "water 2", 460, 656.598732),
        ("emit/basic_endmember_library.csv", (5, 224), "NPV", 365.92981, 144.538462),
        ("hysu/DLR_HySU_HS_library_ASCII.txt", (7, 135), "Grass", 417.4, 684),
        ("hysu/DLR_HySU_SVC_ASCII.txt", (6, 135), "Mean SVC 'Grass'", 417.4, 667.293823),
    ],
)
def test_real_libraries(shared_data, file, shape, last_name, first_wavelength, third_value):
    library = read_library(shared_data(f"files/{file}"))
    assert library.spectra.shape == shape
    assert library.names[-1].startswith(last_name)
    assert library.bands.wavelengths[0] == first_wavelength
    assert library.spectra[0, 2] == pytest.approx(third_value)


def test_real_labels_beside_a_library_are_refused(shared_data):
    with pytest.raises(InputError, match="only text"):
        read_library(shared_data("files/libraries/library_berlin.csv"))
