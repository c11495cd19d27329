"""A mute ends with its publisher, and a pause outlasts the node."""

import signal

from probe import ARRAY, Feed, frames, heard, is_at, talk
from std_msgs.msg import Bool
from std_srvs.srv import SetBool


def test_a_mute_lasts_as_long_as_its_publisher_although_another_stays(ros):
    feed = Feed(ros, mute_timeout=1)
    ros.publisher(Bool, "robot_speaking")
    speech = ros.publisher(Bool, "robot_speaking")
    speech.publish(Bool(data=True))
    ros.status("localization", lambda status: status["robot_speaking"])
    assert all(ros.status("localization")["robot_speaking"] for _ in range(2))
    ros.node.destroy_publisher(speech)
    ros.wait_for_log("left true by a publisher that is gone")
    assert is_at(feed.send(frames(talk(20))), 20)


def test_a_pause_and_its_end_outlast_a_restart_and_concern_one_node_only(ros):
    first = ros.start("localization", may_fail=True, array=ARRAY)
    answer = ros.call(SetBool, "pause_listening", data=True)
    assert answer.success and not answer.message
    first.send_signal(signal.SIGTERM)
    ros.wait_for_exit(first)

    ros.start("localization", under="/other")
    feed = Feed(ros)
    results = feed.send(frames(talk(20)))
    assert len(results) == 32 and not heard(results) and "still paused" in ros.status("localization")["message"]
    assert not ros.status("other/localization")["paused"]

    ros.call(SetBool, "pause_listening", data=False)
    feed.process.send_signal(signal.SIGINT)
    ros.wait_for_exit(feed.process)
    ros.start("localization")
    assert not ros.status("localization", lambda status: "frames_used" not in status)["paused"]


def test_a_pause_that_cannot_be_stored_holds_and_says_so(ros, tmp_path):
    (tmp_path / "file").touch()
    ros.start("localization", env={"ROS_HOME": str(tmp_path / "file")})
    assert "only until the node restarts" in ros.call(SetBool, "pause_listening", data=True).message
    assert ros.status("localization")["paused"]
