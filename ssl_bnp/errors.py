"""The one error type of the library."""


class InputError(ValueError):
    """Audio, an array, a file or a setting that cannot be used. The message is one line and says why."""
