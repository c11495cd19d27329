"""PCM's sample formats, and their bytes as floats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ssl_bnp.errors import InputError


@dataclass(frozen=True)
class SampleFormat:
    kind: str  # NumPy's letter
    bits: int
    width: int  # bytes a sample; padding is on the most significant side
    big_endian: bool = False

    def decode(self, data: Any) -> np.ndarray:
        """The samples in a buffer of bytes; full scale is -1 to 1."""
        if len(data) % self.width:
            raise InputError(f"a frame of {len(data)} bytes cannot hold samples of {self.width} bytes")
        if self.kind != "u" and self.bits != 24:
            values = np.frombuffer(data, f"{'>' if self.big_endian else '<'}{self.kind}{self.width}")
            if self.kind == "f":
                return values.astype(f"f{self.width}", copy=False)
            return values.astype(np.float32) * np.float32(2.0 ** (1 - self.bits))
        octets = np.frombuffer(data, np.uint8).reshape(-1, self.width)
        if self.big_endian:
            octets = octets[:, ::-1]
        words = np.zeros((len(octets), 4), np.uint8)
        words[:, 4 - self.bits // 8 :] = octets[:, : self.bits // 8]
        if self.kind == "u":
            words[:, 3] ^= 0x80
        return words.view("<i4").ravel().astype(np.float32) * np.float32(2.0**-31)
