import subprocess
import sys

import numpy as np
import pytest
from commands import environment, refusal, run

from ssl_bnp import InputError, load_array
from ssl_bnp.arrays.loading import preset_names
from ssl_bnp.arrays.yaml_format import array_yaml, parse_array

CLEAN = """\
microphones:  # 64 mm across
  - [-0.032, 0, 0]
  - [0, -0.032, 0]
  - [0.032, 0, 0]
  - [0, 0.032, 0]
device_channels: 6
channels: [1, 2, 3, 4]
"""
ODAS = """\
version = "2.1"; // mics = ( { mu = (9, 9, 9); } );
raw: { fS = 16000; nChannels = 6; interface: { type = "file"; path = "a#b(.raw"; } }
mapping: { map: (2, 3, 4, 5); }
general: {
  samplerate: { mu = 44100; };
  mics = (
    { mu = ( -0.032, +0.000, +0.000 ); direction = ( 0.0, 0.0, 1.0 ); },
    /* { mu = ( 0.1, 0.1, 0.1 ); }, */
    { mu = ( +0.000, -32e-3, +0.000 ); },  # { mu = ( 0.2, 0.2, 0.2 ); },
    { mu = [ +0.032, +0.000, +0.000 ]; },
    { mu = ( +0.000, +0.032, +0.000 ); }
  );
};
"""
ACOULAR = """\
<?xml version="1.1" encoding="utf-8"?><MicArray name="four">
  <!-- <pos Name="Spare" x="1" y="1" z="1"/> -->
  <pos Name="Point 4" x="-0.032 " y="0" z="0"/>
  <pos Name="Point 3" x="0" y="	-32e-3" z="0"/>
  <pos Name="Point 2" x="0.032" y="0" z="0"/>
  <pos Name="Point 1" x="0" y="0.032" z="0"/>
</MicArray>
"""
HARK = """\
<hark_xml version="1.3">
  <positions type="tsp" coordinate="cartesian"><position x="1" y="0" z="0" id="0"/></positions>
  <positions type="microphone" frame="0" coordinate="cartesian">
    <position x="0" y="0.032" z="0" id="3" path=""/>
    <position x="-0.032" y="0" z="0" id="0" path=""/>
    <position x="0" y="-0.032" z="0" id="1" path=""/>
    <position x="0.032" y="0" z="0" id="2" path=""/>
  </positions>
  <channels use="0;1;2;3;"/>
</hark_xml>
"""


def load(tmp_path, content, name="array.yaml"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_array(tmp_path / name)


def layout(array):
    return array.microphones.round(5).tolist(), array.channels, array.device_channels


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("  ", "\t").replace(": ", ":\t"),
        CLEAN.upper(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("device_channels", "Device-Channels"),
        CLEAN.replace("0.032", "32e-3"),
        CLEAN.replace("0.032", ".032").replace("-.", "\N{MINUS SIGN}."),
        CLEAN.replace("6", "06").replace("[1,", '["1",'),
        CLEAN.replace("across", "Ø").encode("latin-1"),
        f"---\n{CLEAN}source:\n",
    ],
)
def test_a_file_as_people_type_it(tmp_path, content):
    assert layout(load(tmp_path, content)) == layout(load_array("respeaker_usb"))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            CLEAN.replace("microphones", "microfones"),
            "line 1: unknown key 'microfones'; did you mean microphones",
        ),
        (CLEAN + "Channels: [4, 3, 2, 1]", "line 8: channels is given twice"),
        (CLEAN.replace("0.032", "32"), "not millimetres"),
        (CLEAN.replace("0.032", "3.2"), "or centimetres"),
        (CLEAN.replace("0.032", "0,032"), r"line 2: microphones\[0\]: .* decimal points"),
        (CLEAN.replace("0.032", "32 mm"), "no unit, not '-32 mm'"),
        (CLEAN.replace("-0.032, 0, 0", "nan, 0, 0"), "expected a number"),
        (CLEAN.replace("-0.032, 0, 0", "0.032, 0, 0"), "microphones 0 and 2 .* one place"),
        (CLEAN.replace(", 4]", "]"), "3 entries, but there are 4 microphones"),
        (CLEAN.replace(", 4]", ", 6]"), "no channel 6"),
        (CLEAN.replace(", 4]", ", 1]"), "channel 1 twice"),
        (CLEAN.replace(", 4]", ", 4.5]"), "whole number"),
        (CLEAN.replace("channels: [1, 2, 3, 4]", ""), "add `channels`"),
        (CLEAN.replace("4]", "4"), "not valid YAML"),
        (CLEAN + r'source: "\U99999999"', "not valid YAML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("microphones: [[0, 0, 0]]", "2 to 32 microphones"),
        ("microphones: [" + "[0, 0, 0]," * 33 + "]", "limit of 32"),
        ("channels: [0, 1]", "microphones is missing"),
        ("[[0, 0, 0], [0, 0.1, 0]]", "expected `key: value`"),
        ("# nothing", "is empty"),
        ("microphones: &loop [*loop, *loop, *loop]", "expected a single value"),
        ("microphones: !!python/object/apply:os.getcwd []", "shape"),
        ("microphones: " + "[" * 50000, "nested deeper"),
        ("a: &a [0]\nb: [" + "*a," * 101 + "]", "100 aliases"),
        ("#" * 200000, "128 KiB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, reason):
    with pytest.raises(InputError, match=f"array.yaml.*{reason}") as caught:
        load(tmp_path, content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_odas_configuration(tmp_path, newline):
    array = load(tmp_path, ODAS.replace("\n", newline), "odas.CFG")
    assert layout(array) == layout(load_array("respeaker_usb"))
    assert array.sample_rate == 16000


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (ODAS.replace("(2, 3, 4, 5)", "(0, 1, 2, 3)"), "count from 1"),
        (ODAS.replace("mapping", "other"), "lacks mapping"),
        (ODAS.replace("-32e-3", "x"), "plain numbers"),
        (ODAS.replace("16000", "9" * 400), "plain numbers"),
        (ODAS[:-10], "never closed"),
        ("(" * 100000, "nested deeper"),
    ],
    ids=range(6),
)
def test_bad_odas_configuration(tmp_path, content, reason):
    with pytest.raises(InputError, match=reason):
        load(tmp_path, content, "odas.cfg")


@pytest.mark.parametrize("content", [ACOULAR, HARK], ids=["acoular", "hark"])
@pytest.mark.parametrize("start", ["", "\ufeff", "\r\n"])
def test_xml_geometries(tmp_path, content, start):
    array = load(tmp_path, start + content, "mics.XML")
    assert layout(array) == (load_array("respeaker_usb").microphones.tolist(), (0, 1, 2, 3), 4)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (ACOULAR[:-5], "not valid XML: .*line 7"),
        (ACOULAR.replace("0.032", "0,032"), "microphone 0 .*decimal point.*'-0,032 '"),
        (ACOULAR.replace("0.032", "32"), "not millimetres"),
        (ACOULAR.replace(' z="0"', ""), "z must be a number"),
        ("<MicArray/>", "no <pos>"),
        (HARK.replace("microphone", "noise"), 'type="microphone"'),
        (HARK.replace("cartesian", "polar"), "cartesian, not 'polar'"),
        (HARK.replace('id="3"', 'id="2"'), "same id"),
        (HARK.replace("0;1;", "1;0;"), "channels option"),
        ('<!DOCTYPE a [<!ENTITY b "0">]>' + HARK, "entities"),
    ],
    ids=range(10),
)
def test_bad_xml_geometries(tmp_path, content, reason):
    with pytest.raises(InputError, match=f"mics.xml.*{reason}"):
        load(tmp_path, content, "mics.xml")


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "x,y,z\n0,0,0\n0,1,0"), ("a.xml", "<robot/>"), ("a.npy", b"\x93NUMPY\1\0")]
)
def test_a_file_of_another_format_gets_the_list_of_known_ones(tmp_path, name, content):
    with pytest.raises(InputError, match=r"YAML.*ODAS.*Acoular.*HARK"):
        load(tmp_path, content, name)


@pytest.mark.parametrize("name", preset_names())
def test_preset_has_a_source_and_is_drawn_and_written_whole(name):
    array = load_array(name.upper().replace("_", "-"))
    assert array.name == name and array.source and array.sample_rate
    assert bool(array.device_name) != name.endswith("_paper")
    assert layout(parse_array(run("arrays", name, "--yaml").out, "copy")) == layout(array)
    drawn = run("arrays", name).out
    assert all(f"({channel})" in drawn for channel in array.channels)
    assert name in run("arrays").out


def test_drawing_has_the_front_up_and_the_left_left():
    drawn = run("arrays", "respeaker_usb").out
    assert sorted("1234", key=lambda channel: drawn.index(f"({channel})")) == list("3421")


def test_channels_override_frees_the_channel_count():
    array = load_array("respeaker_usb", channels=np.array([3, 2, 1, 0]))
    assert (array.channels, array.device_channels, array.least_channels) == ((3, 2, 1, 0), None, 4)
    assert parse_array(array_yaml(array), "copy").device_channels is None


@pytest.mark.parametrize(
    ("array", "channels", "reason"),
    [
        (np.zeros((3, 4)), None, r"not \(3, 4\)"),
        ([[0, 0, 0], [1]], None, "shape"),
        (None, None, "shape"),
        ([[0, 0, 0], [np.inf, 0, 0]], None, "infinite"),
        ("respeaker_usb", "1234", "whole numbers"),
        ("respeaker_usb", [-1, 0, 1, 2], "no channel -1"),
        ("~nobody-has-this-name/a.yaml", None, "cannot read"),
        pytest.param("x" * 5000, None, "no preset or file", id="overlong"),
        ("absent.yaml", None, "cannot read absent.yaml"),
    ],
)
def test_bad_arguments(array, channels, reason):
    with pytest.raises(InputError, match=reason):
        load_array(array, channels=channels)


def test_unknown_preset_lists_the_others():
    line = refusal("arrays", "respeker_usb")
    assert "did you mean respeaker_usb" in line and all(name in line for name in preset_names())


def test_positions_and_help_import_little():
    script = (
        "import sys, ssl_bnp.cli.main; assert 'numpy' not in sys.modules;"
        "ssl_bnp.load_array([[0, 0, 0], [0, 0.1, 0]]); assert not {'yaml', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], env=environment(), check=True)
