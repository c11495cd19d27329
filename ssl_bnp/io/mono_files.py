"""Single voices and sounds from files, as sources for simulated rooms."""

from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from ssl_bnp.errors import InputError
from ssl_bnp.io.sound_streams import sound_error


def audio_paths(folder: Path) -> list[Path]:
    """Every WAV, FLAC and OGG file under `folder`, but hidden ones."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in (".flac", ".wav", ".ogg"))


def read_mono(path: Path, sample_rate: int, seconds: float | None = None) -> np.ndarray:
    """The first `seconds` of a file, or all of it, with its channels averaged, as float32 at `sample_rate`."""
    try:
        with soundfile.SoundFile(path) as file:
            length = -1 if seconds is None else round(seconds * file.samplerate)
            audio = file.read(length, dtype="float32", always_2d=True).mean(axis=1)
    except RuntimeError as error:
        raise InputError(f"cannot read {path} as audio: {sound_error(error)}") from error
    resampled = resample_poly(audio, sample_rate, file.samplerate) if len(audio) else audio
    return np.asarray(resampled[: len(audio) * sample_rate // file.samplerate], np.float32)
