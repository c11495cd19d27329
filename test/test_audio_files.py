import os
import struct
import threading

import numpy as np
import pytest
import soundfile

from ssl_bnp import InputError
from ssl_bnp.io.audio_files import AudioFile
from ssl_bnp.io.sample_formats import RawFormat

RATE = 16000
AUDIO = (0.5 * np.sin(np.arange(2 * RATE)[:, None] * [0.05, 0.11, 0.17, 0.23])).astype(np.float32)


def read(*paths, raw=None):
    with AudioFile(*paths, raw=raw and RawFormat.parse(raw)) as file:
        return np.vstack(list(file.blocks(3000)))


def pipe(folder, data):
    os.mkfifo(folder / "pipe")
    threading.Thread(target=(folder / "pipe").write_bytes, args=[data], daemon=True).start()
    return folder / "pipe"


def write(path, audio=AUDIO, rate=RATE, **options):
    soundfile.write(path, audio, rate, **options)
    return path


@pytest.mark.parametrize(
    ("container", "subtype", "error"),
    [
        ("WAV", "PCM_U8", 1e-2),
        ("WAV", "PCM_16", 1e-4),
        ("WAV", "PCM_24", 1e-6),
        ("WAV", "PCM_32", 1e-6),
        ("WAV", "FLOAT", 0),
        ("WAV", "DOUBLE", 0),
        ("WAVEX", "PCM_24", 1e-6),
        ("RF64", "PCM_16", 1e-4),
        ("FLAC", "PCM_24", 1e-6),
        ("OGG", "VORBIS", 0.1),
    ],
)
def test_formats_whatever_the_file_is_called(tmp_path, container, subtype, error):
    path = write(tmp_path / "a recording é.RAW", format=container, subtype=subtype)
    np.testing.assert_allclose(read(path), AUDIO, atol=error)


@pytest.mark.parametrize("container", ["WAV", "WAVEX"])
@pytest.mark.parametrize("declared", [0, 8000, 2**31, 2**32 - 100])
def test_wav_of_a_killed_recorder(tmp_path, container, declared):
    """Recorders leave a length of zero, that of their first block, or the largest possible."""
    data = bytearray(write(tmp_path / "a.wav", format=container).read_bytes())
    start = data.index(b"data") + 8
    data[4:8] = (start - 8 + declared).to_bytes(4, "little")
    data[start - 4 : start] = declared.to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(data[:-3])
    np.testing.assert_allclose(read(tmp_path / "a.wav"), AUDIO[:-1], atol=1e-4)


@pytest.mark.parametrize("container", ["WAV", "RF64"])
def test_file_that_is_still_being_written(tmp_path, container):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", RATE, 4, "PCM_24", format=container) as recorder:
        recorder.write(AUDIO)
        np.testing.assert_allclose(read(tmp_path / "a.wav"), AUDIO, atol=1e-6)


def test_chunks_after_the_audio_are_not_audio(tmp_path):
    data = bytearray(write(tmp_path / "a.wav").read_bytes()) + b"JUNK" + (40000).to_bytes(4, "little") + bytes(40000)
    data[4:8] = (len(data) - 8).to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(data)
    assert len(read(tmp_path / "a.wav")) == len(AUDIO)


def test_cut_flac_says_how_far_it_went(tmp_path):
    data = write(tmp_path / "a.flac").read_bytes()
    (tmp_path / "a.flac").write_bytes(data[: len(data) * 3 // 4])
    with pytest.raises(InputError, match=r"cut off after 1\.\d s"):
        read(tmp_path / "a.flac")


@pytest.mark.parametrize(
    ("name", "dtype", "scale"),
    [("S16_LE", "<i2", 2**15), ("s16be", ">i2", 2**15), ("S32_LE", "<i4", 2**31), ("FLOAT_LE", "<f4", 1)],
)
def test_raw_pcm(tmp_path, name, dtype, scale):
    (AUDIO * scale).astype(dtype).tofile(tmp_path / "a.raw")
    np.testing.assert_allclose(read(tmp_path / "a.raw", raw=f"{name},16000,4"), AUDIO, atol=1e-4)


@pytest.mark.parametrize("raw", [None, "S24_3LE, 16000, 4"])
def test_named_pipe(tmp_path, raw):
    data = write(tmp_path / "a", format="RAW" if raw else "WAV", subtype="PCM_24").read_bytes()
    np.testing.assert_allclose(read(pipe(tmp_path, data), raw=raw), AUDIO, atol=1e-6)


@pytest.mark.parametrize("padding", [0xFFFFFF, -1], ids=["zeros", "sign"])
def test_24_bits_in_4_bytes_as_arecord_writes_them(tmp_path, padding):
    samples = (AUDIO * 2**23).astype("<i4") & padding
    data = bytearray(write(tmp_path / "a.wav", samples, subtype="PCM_32").read_bytes())
    data[34] = 24
    (tmp_path / "a.wav").write_bytes(data)
    samples.tofile(tmp_path / "a.raw")
    for audio in (
        read(tmp_path / "a.wav"),
        read(pipe(tmp_path, data)),
        read(tmp_path / "a.raw", raw="S24_LE,16000,4"),
    ):
        np.testing.assert_allclose(audio, AUDIO, atol=1e-6)


def test_pipe_that_outlasts_its_header_does_not_end_in_silence(tmp_path):
    data = write(tmp_path / "a.wav").read_bytes() + bytes(50000)
    with pytest.raises(InputError, match="past the length"):
        read(pipe(tmp_path, data))


def test_one_file_for_each_microphone_ends_with_the_shortest(tmp_path):
    paths = [write(tmp_path / f"{n}.wav", AUDIO[: len(AUDIO) - n, n]) for n in range(4)]
    np.testing.assert_allclose(read(*paths), AUDIO[:-3], atol=1e-4)


def test_files_sorted_by_a_shell_are_refused(tmp_path):
    paths = [write(tmp_path / f"mic{n}.wav", AUDIO[:100, 0]) for n in range(1, 13)]
    assert read(*paths).shape == read(*paths[::-1]).shape == (100, 12)
    with pytest.raises(InputError, match="10 before 2"):
        read(*sorted(paths))


@pytest.mark.parametrize(
    ("audio", "rate", "reason"),
    [
        (AUDIO[:, 1], 48000, "48000 Hz"),
        (AUDIO[:100, 1], RATE, "not one recording"),
        (AUDIO, RATE, "one at a time"),
    ],
)
def test_files_that_do_not_belong_together(tmp_path, audio, rate, reason):
    with pytest.raises(InputError, match=reason):
        read(write(tmp_path / "a.wav", AUDIO[:, 0]), write(tmp_path / "b.wav", audio, rate))


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        ("S16_LE", "FORMAT,RATE"),
        ("S20_LE,16000,4", "S24_3LE"),
        ("U8,16000,0", "1 to 128"),
        ("U8,16000,4", "has a header"),
    ],
)
def test_bad_raw_format(tmp_path, raw, reason):
    with pytest.raises(InputError, match=reason):
        read(write(tmp_path / "a.wav"), raw=raw)


def test_a_pipe_with_a_header_is_not_taken_for_raw_pcm(tmp_path):
    data = write(tmp_path / "a.wav", AUDIO[:100]).read_bytes()
    with pytest.raises(InputError, match="has a header"):
        read(pipe(tmp_path, data), raw="S16_LE,16000,4")


@pytest.mark.parametrize(("samples", "size"), [(3, 100), (12, 12), (100, 5), (100, 4)])
def test_the_start_of_a_raw_pipe_is_kept(tmp_path, samples, size):
    path = pipe(tmp_path, AUDIO[:samples].tobytes())
    with AudioFile(path, raw=RawFormat.parse("FLOAT_LE,16000,4")) as file:
        np.testing.assert_array_equal(np.vstack(list(file.blocks(size))), AUDIO[:samples])


SIX = np.hstack([AUDIO, -AUDIO[:, :2]])


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
def test_a_pipe_gives_the_samples_of_the_file(tmp_path, container, subtype):
    path = write(tmp_path / "a.wav", SIX, format=container, subtype=subtype)
    np.testing.assert_array_equal(read(pipe(tmp_path, path.read_bytes())), soundfile.read(path, dtype="float32")[0])


@pytest.mark.parametrize(("container", "subtype"), [("OGG", "VORBIS"), ("WAV", "ULAW"), ("AIFF", "PCM_16")])
def test_a_pipe_that_needs_decoding(tmp_path, container, subtype):
    path = write(tmp_path / "a", SIX, format=container, subtype=subtype)
    np.testing.assert_allclose(read(pipe(tmp_path, path.read_bytes())), SIX, atol=0.1)


def test_rf64_whose_writer_could_not_seek_back(tmp_path):
    data = bytearray(write(tmp_path / "a.wav", SIX, format="RF64", subtype="PCM_16").read_bytes())
    data[20:44] = bytes(24)
    (tmp_path / "a.wav").write_bytes(data)
    for source in tmp_path / "a.wav", pipe(tmp_path, data):
        np.testing.assert_allclose(read(source), SIX, atol=1e-4)


def test_compressed_rf64_on_a_pipe_is_refused(tmp_path):
    with pytest.raises(InputError, match="RF64"):
        read(pipe(tmp_path, write(tmp_path / "a", SIX, format="RF64", subtype="ULAW").read_bytes()))


def test_chunks_around_the_audio_on_a_pipe(tmp_path):
    data, chunk = write(tmp_path / "a.wav").read_bytes(), b"JUNK" + struct.pack("<I", 40001) + bytes(40002)
    body = b"WAVE" + chunk + data[12:] + chunk
    np.testing.assert_allclose(read(pipe(tmp_path, b"RIFF" + struct.pack("<I", len(body)) + body)), AUDIO, atol=1e-4)


def edited_ogg(path, old, new):
    """With the checksum of each page made good."""
    pages = [bytearray(b"OggS" + page) for page in path.read_bytes().split(b"OggS")[1:]]
    (page,) = (page for page in pages if old in page)
    page[:] = page.replace(old, new)
    page[22:26], checksum = bytes(4), 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ 0x104C11DB7 * (checksum >> 31)
    page[22:26] = struct.pack("<I", checksum)
    path.write_bytes(b"".join(pages))
    return path


@pytest.mark.parametrize("channels", range(2, 10))
def test_ogg_of_an_encoder_that_reorders_surround_sound_is_refused(tmp_path, channels):
    path = write(tmp_path / "a.ogg", np.tile(AUDIO, 3)[:4000, :channels])
    assert read(path).shape == (4000, channels)
    edited_ogg(path, b"libsndfile", b"oggenc 1.4")
    if channels in (2, 4, 9):
        assert read(path).shape == (4000, channels)
    else:
        for source in path, pipe(tmp_path, path.read_bytes()):
            with pytest.raises(InputError, match="changes their order"):
                read(source)


@pytest.mark.skipif("OPUS" not in soundfile.available_subtypes("OGG"), reason="this soundfile has no Opus")
def test_opus_is_read_if_it_names_no_loudspeakers(tmp_path):
    path = write(tmp_path / "a.ogg", SIX, subtype="OPUS")
    with pytest.raises(InputError, match="changes their order"):
        read(path)
    head = path.read_bytes()[28:46]
    assert read(edited_ogg(path, head + b"\1", head + b"\xff")).shape == SIX.shape


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.m4a", b"\0\0\0\x1cftypM4A "), ("a", b"\x1aE\xdf\xa3"), ("a.aac", b"\xff\xf1"), ("a.wav", b"ID3\4")],
)
def test_other_formats_are_to_be_converted_and_never_taken_for_raw_pcm(tmp_path, name, start):
    (tmp_path / name).write_bytes(start + bytes(9000))
    with pytest.raises(InputError, match="convert it") as refusal:
        read(tmp_path / name)
    assert "raw option" not in str(refusal.value)
    with pytest.raises(InputError, match=r"has a header.*convert it"):
        read(tmp_path / name, raw="S16_LE,16000,4")


@pytest.mark.parametrize("container", ["AIFF", "AU", "CAF", "W64", "NIST"])
def test_no_header_is_taken_for_raw_pcm(tmp_path, container):
    with pytest.raises(InputError, match="has a header"):
        read(write(tmp_path / "a.raw", format=container), raw="S16_LE,16000,4")
