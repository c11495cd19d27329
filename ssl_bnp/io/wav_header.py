"""What a WAV or RF64 header says about its PCM (EBU Tech 3306), for the files that libsndfile misreads."""

import struct
from typing import NamedTuple

from ssl_bnp.io.byte_sources import ByteSource
from ssl_bnp.io.sample_formats import RawFormat, SampleFormat

_CHUNK_HEAD = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHI4xHH8xH")  # tag, channels, rate, bytes a frame, bits a sample, the extensible form's tag
_LONG_SIZES = struct.Struct("<QQ")  # RF64's, of the file and of the data
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_UNKNOWN_SIZES = (0, 2**32 - 1, 2**64 - 1)
_MAX_CHUNKS, _MAX_BYTES = 1000, 2**24  # ahead of the audio


class WavHeader(NamedTuple):
    format: RawFormat
    data_start: int
    data_size: int | None  # None where the writer could not go back to fill it in
    file_size: int


def read_wav_header(source: ByteSource) -> WavHeader | None:
    """None unless `source` starts with a whole header of little-endian PCM. Nothing is consumed."""
    if source.peek(0, 4) not in (b"RIFF", b"RF64") or source.peek(8, 4) != b"WAVE":
        return None
    offset, pcm, long_sizes = 12, None, None
    try:
        for _ in range(_MAX_CHUNKS):
            name, size = _CHUNK_HEAD.unpack(source.peek(offset, _CHUNK_HEAD.size))
            offset += _CHUNK_HEAD.size
            if name == b"data":
                riff_size, size = long_sizes or (_CHUNK_HEAD.unpack(source.peek(0, _CHUNK_HEAD.size))[1], size)
                data_size = None if size in _UNKNOWN_SIZES else size
                return WavHeader(pcm, offset, data_size, riff_size + 8) if pcm else None
            if name == b"fmt ":
                pcm = _pcm_format(source.peek(offset, min(size, _FORMAT.size)).ljust(_FORMAT.size, b"\0"))
            elif name == b"ds64":
                long_sizes = _LONG_SIZES.unpack(source.peek(offset, _LONG_SIZES.size))
            offset += size + size % 2
            if offset > _MAX_BYTES:
                break
    except struct.error:  # it ends inside the header
        pass
    return None


def _pcm_format(chunk: bytes) -> RawFormat | None:
    tag, channels, rate, frame_bytes, bits, inner_tag = _FORMAT.unpack(chunk)
    if not channels or frame_bytes % channels:
        return None
    tag, width = inner_tag if tag == _EXTENSIBLE else tag, frame_bytes // channels
    if tag == _FLOAT and (bits, width) in ((32, 4), (64, 8)):
        return RawFormat(SampleFormat("f", bits, width), rate, channels)
    # arecord writes S24_LE as 24 bits in the low three of four bytes.
    if tag == _INTEGER and (bits, width) in ((8, 1), (16, 2), (24, 3), (24, 4), (32, 4)):
        return RawFormat(SampleFormat("u" if bits == 8 else "i", bits, width), rate, channels)
    return None
