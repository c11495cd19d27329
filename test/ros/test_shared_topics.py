"""Localization goes on, and stays right, whatever other nodes do on the audio topic."""

import signal

from probe import ARRAY, heard, is_at, talk_file
from rooms import recording
from soundfile import write
from ssl_bnp.msg import SpeakerArray


def test_a_suspended_subscriber_holds_up_no_other(ros, tmp_path):
    ros.start("localization", array=ARRAY, max_delay=0)
    other = ros.start("localization", "-r", "__node:=other", array=ARRAY)
    ros.status("other")
    capture = ros.start("capture", file=talk_file(tmp_path / "talk.wav", 0, seconds=5.12), wait_for="localization")
    ros.status("other", lambda status: status["frames_used"])
    other.send_signal(signal.SIGSTOP)
    try:
        ros.wait_for_exit(capture)
        status = ros.status("localization", lambda status: not status["frame_rate"])
    finally:
        other.send_signal(signal.SIGCONT)
    assert status["frames_used"] == 80


def test_of_two_capture_nodes_the_first_is_followed_with_its_array_until_it_ends(ros, tmp_path):
    second_array = "matrix_voice"
    results = ros.listen(SpeakerArray, "speakers")
    write(tmp_path / "second.wav", recording(second_array, [-100], seconds=4.0), 16000)
    ros.start("localization", max_delay=0)
    first = ros.start("capture", array=ARRAY, file=talk_file(tmp_path / "first.wav", 40, seconds=60))
    ros.wait(lambda: heard(results))
    ros.start("capture", "-r", "__node:=second", array=second_array, file=tmp_path / "second.wav", loop=True)
    status = ros.status("localization", lambda status: status["frames_rejected"] > 30 and "second" in status["message"])
    assert "one is followed" in status["message"] and status["restarts"] == status["frames_lost"] == 0
    assert is_at(results, 40) and len({speaker.id for result in results for speaker in result.speakers}) == 1

    first.send_signal(signal.SIGINT)
    ros.wait_for_log(f"localizing with {second_array}")
    ros.status("localization")
    results.clear()
    ros.wait(lambda: len(heard(results)) > 10)
    assert is_at(results, -100)
