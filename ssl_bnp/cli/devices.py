"""`ssl-bnp devices`: the sound inputs, and the preset that each matches."""

import argparse

from ssl_bnp.errors import InputError
from ssl_bnp.io.devices import channel_shortfall, list_devices, matching_presets

_UNLISTED = "an input that another program holds is not listed"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    devices = list_devices()
    if not devices:
        raise InputError(f"there is no sound input; {_UNLISTED}")
    width = max(len("name"), *(len(device.name) for device in devices))
    print(f"number  {'name':{width}}  channels    rate  preset")
    notes = []
    for device in devices:
        presets = matching_presets(device)
        names = " or ".join(preset.name for preset in presets) or "-"
        print(f"{device.index:6}  {device.name:{width}}  {device.channels:8}  {device.sample_rate:6}  {names}")
        if presets and device.channels < presets[0].least_channels:
            notes.append(f"Input {device.index} {channel_shortfall(device.channels, presets[0])}.")
    if not any(map(matching_presets, devices)):
        notes.append(f"None is a known array; {_UNLISTED}.")
    if notes:
        print("", *notes, sep="\n")
