"""Fixtures that several test files share."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Other maps than a standard one give silence.
CHANNEL_MAP = "front-left,front-right,rear-left,rear-right,front-center,lfe"


class SoundCard:
    """A 6-channel, 16 kHz input named like a ReSpeaker USB: a private PulseAudio null sink behind ALSA.

    It is the only device that a process started with `env` sees, so tests never open a real microphone.
    """

    name = "ReSpeaker 4 Mic Array"
    channels = 6
    sample_rate = 16000

    def __init__(self, folder):
        socket = folder / "socket"
        self._config = folder / "alsa.conf"
        self.env = {"ALSA_CONFIG_PATH": str(self._config), "PULSE_SERVER": f"unix:{socket}"}
        self._players = []
        self._server = subprocess.Popen(
            [
                *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
                *("--log-level=error", "--disable-shm", "--realtime=no", "--high-priority=no"),
                f"--load=module-native-protocol-unix auth-anonymous=1 socket={socket}",
            ],
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)},
            stderr=subprocess.DEVNULL,
        )
        while not socket.exists():
            assert self._server.poll() is None, "PulseAudio did not start"
            time.sleep(0.02)

    def plug(self):
        self._pactl(
            *("load-module", "module-null-sink", "sink_name=array", "format=float32le", "norewinds=1"),
            *(f"rate={self.sample_rate}", f"channels={self.channels}", f"channel_map={CHANNEL_MAP}"),
        )
        self._list(f'pcm."{self.name}" {{ type pulse device "array.monitor" }}')

    def unplug(self):
        self._list("")
        self._pactl("unload-module", "module-null-sink")

    def stall(self, stalled=True):
        """Stay listed and open, but deliver nothing."""
        self._pactl("suspend-sink", "array", str(int(stalled)))

    def freeze(self):
        """Answer nothing, so that calls into the driver hang."""
        self._server.send_signal(signal.SIGSTOP)

    def play(self, path):
        """Start to play a 6-channel audio file into the microphones, and return the player's process."""
        command = ["paplay", "--device=array", f"--channel-map={CHANNEL_MAP}", "--no-remix", str(path)]
        self._players.append(subprocess.Popen(command, env=os.environ | self.env, stderr=subprocess.DEVNULL))
        return self._players[-1]

    def close(self):
        for process in (*self._players, self._server):
            process.kill()
            process.wait()

    def _list(self, device):
        # PortAudio 19.6 aborts if every PCM that it tries can be opened, so one cannot.
        draft = self._config.with_suffix(".new")
        draft.write_text(f"{device}\npcm.absent {{ type hw card 31 }}\n")
        draft.replace(self._config)

    def _pactl(self, *arguments):
        subprocess.run(["pactl", *arguments], env=os.environ | self.env, check=True, capture_output=True)


@pytest.fixture
def sound_card():
    """A plugged-in `SoundCard`. Start what listens to it with `env=os.environ | sound_card.env`."""
    # Not tmp_path: the path of a socket has at most 107 bytes.
    with tempfile.TemporaryDirectory() as folder:
        card = SoundCard(Path(folder))
        try:
            card.plug()
            yield card
        finally:
            card.close()
