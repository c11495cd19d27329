"""What the start of a sound file says about how it can be used."""

import re
from pathlib import PurePath

from ssl_bnp.errors import InputError
from ssl_bnp.io.byte_sources import ByteSource

_SIGNATURE_BYTES = 12
_READABLE = re.compile(rb"RIFF|RIFX|RF64|riff|fLaC|OggS|FORM|\.snd|caff|NIST_1A")
# MP4 and its kin, tagged MP3 or AAC, Matroska and WebM, WMA, WavPack, Monkey's Audio, AMR, BW64.
_FOREIGN = re.compile(rb"....ftyp|ID3[\2-\4]|\x1aE\xdf\xa3|0&\xb2u|wvpk|MAC |#!AMR|BW64", re.DOTALL)
_FOREIGN_SUFFIXES = (".aac", ".ac3", ".eac3", ".mp3")  # their first bytes could as well be samples
_CONVERT = "convert it to WAV or FLAC, as with `ffmpeg -i FILE out.wav`"

_SURROUND_COUNTS = (3, 5, 6, 7, 8)  # for which Vorbis's order of loudspeakers is not WAV's
_OGG_HEAD_BYTES = 512  # reach the first comment
_OPUS_WITHOUT_LOUDSPEAKERS = re.compile(rb".{28}OpusHead.{10}\xff", re.DOTALL)  # mapping family 255 of RFC 7845


def _is_foreign(source: ByteSource) -> bool:
    start = source.peek(0, _SIGNATURE_BYTES)
    has_suffix = PurePath(source.name).suffix.lower() in _FOREIGN_SUFFIXES
    return bool(_FOREIGN.match(start)) or (has_suffix and not _READABLE.match(start))


def check_headerless(source: ByteSource) -> None:
    """A header that is taken for samples shifts the channels, and so turns the directions."""
    if _is_foreign(source):
        raise InputError(f"{source.name} has a header and is not plain PCM; {_CONVERT}, and leave out the raw option")
    if _READABLE.match(source.peek(0, _SIGNATURE_BYTES)):
        raise InputError(f"{source.name} has a header that gives its format, so leave out the raw option")


def advice_if_unreadable(source: ByteSource) -> str:
    if _is_foreign(source) or _READABLE.match(source.peek(0, _SIGNATURE_BYTES)):
        return _CONVERT
    return f"for PCM without a header, give the raw option; otherwise {_CONVERT}"


def reordered_channel_counts(source: ByteSource) -> tuple[int, ...]:
    """With so many channels, the encoder took the microphones for loudspeakers.

    That cannot be undone: ffmpeg alone has several orders, and one microphone may keep only its bass.
    """
    if source.peek(0, 4) != b"OggS":
        return ()
    head = source.peek(0, _OGG_HEAD_BYTES)
    # libsndfile moves no channel. ffmpeg, which signs as Lavf or Lavc, may have copied its comment.
    is_libsndfiles = b"ENCODER=libsndfile" in head and b"Lav" not in head
    return () if is_libsndfiles or _OPUS_WITHOUT_LOUDSPEAKERS.match(head) else _SURROUND_COUNTS
