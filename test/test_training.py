import numpy as np
import pytest
import soundfile
from commands import finish, refusal, start
from rooms import CROSS, recording

from ssl_bnp.methods.steered.bins import ClipBins, StepBins
from ssl_bnp.networks import bin_weights, presence
from ssl_bnp.networks.layers import Layers, SequenceLayers, shipped_weights
from ssl_bnp.networks.vad import clip_speech, stream_speech
from ssl_bnp.simulation.sounds import synthesise
from ssl_bnp.simulation.speech import load_voice

torch = pytest.importorskip("torch")


def torch_net():
    from ssl_bnp.training.torch_layers import TorchLayers

    return TorchLayers.of(shipped_weights())


def presence_map(net, kind, features, azimuth):
    features, shares = (net.xp.asarray(each) for each in (features, presence.cell_shares(azimuth)))
    sums = shares @ bin_weights.bin_traits(net, kind, features)
    return getattr(presence, f"{kind}_map")(net, sums, features)


def test_the_presence_network_of_streams_runs_as_it_was_trained():
    net = Layers(shipped_weights())
    finder = StepBins(np.array(CROSS), 16000, net)
    steps = [finder(step) for step in np.split(recording(CROSS, [20, -100], seconds=1.024).T, 16, axis=1)]
    by_step = [presence_map(net, "stream", step.features, step.azimuth) for step in steps]
    _, azimuth, features = map(np.array, zip(*steps))
    np.testing.assert_allclose(by_step, presence_map(torch_net(), "stream", features, azimuth), atol=5e-3)


def test_the_presence_network_of_clips_runs_as_it_was_trained():
    net = SequenceLayers(shipped_weights())
    _, azimuth, features = ClipBins(np.array(CROSS), 16000, net)(recording(CROSS, [20, -100], seconds=1).T)
    expected = presence_map(torch_net(), "clip", features[:, None], azimuth[:, None])[0]
    np.testing.assert_allclose(presence_map(net, "clip", features, azimuth), expected, atol=5e-3)


def test_the_speech_networks_run_as_they_were_trained():
    net = Layers(shipped_weights())
    features = np.random.default_rng(0).standard_normal((10, 4, len(net.weights["clip.spectrum"])), np.float32)
    batch = torch.from_numpy(features[:, None])
    by_step = [stream_speech(net, step) for step in features]
    np.testing.assert_allclose(by_step, stream_speech(torch_net(), batch)[:, 0], atol=5e-3)
    at_once = clip_speech(SequenceLayers(net.weights), features)
    np.testing.assert_allclose(at_once, clip_speech(torch_net(), batch)[:, 0], atol=5e-3)


@pytest.fixture
def folders(tmp_path):
    sounds = {"speech": load_voice("john", 22050), "noise": synthesise("fan", np.random.default_rng(0), 44100, 22050)}
    for name, sound in sounds.items():
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "one.flac", 0.02 * sound, 22050)
    return tmp_path / "speech", tmp_path / "noise"


def test_one_seed_gives_one_set_of_weights_of_the_shipped_shapes(folders, tmp_path):
    paths = tmp_path / "a.npz", tmp_path / "b.npz"
    for path in paths:
        outcome = finish(start("train", *folders, "--effort", 0.0003, "--output", path))
        assert outcome.status == 0, outcome.err
    first, second = (dict(np.load(path)) for path in paths)
    assert {k: v.shape for k, v in first.items()} == {k: v.shape for k, v in shipped_weights().items()}
    assert all(np.isfinite(values).all() and (values == second[name]).all() for name, values in first.items())
    assert paths[0].stat().st_size < 1e6


def test_a_missing_folder_is_refused(folders, tmp_path):
    assert "no folder" in refusal("train", folders[0], tmp_path / "absent", "--output", tmp_path / "a.npz")
