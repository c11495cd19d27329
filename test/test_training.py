import numpy as np
import pytest
import soundfile
from commands import finish, refusal, start
from rooms import CROSS, recording

from ssl_bnp.clustering import presence
from ssl_bnp.layers import Layers, shipped_weights
from ssl_bnp.methods.steered_bins import BinFinder
from ssl_bnp.simulation.sounds import synthesise
from ssl_bnp.simulation.speech import load_voice
from ssl_bnp.weights import learned
from ssl_bnp.weights.speech import speech_logits

torch = pytest.importorskip("torch")


def torch_net():
    from ssl_bnp.training.torch_layers import TorchLayers

    net = TorchLayers()
    net.parameters.update({name: torch.from_numpy(values) for name, values in shipped_weights().items()})
    return net


def maps(net, features, azimuth):
    sums = presence.cell_sums(net, learned.bin_traits(net, features), azimuth)
    states = presence.cell_states(net, sums, features)
    return sums, states, presence.present_map(net, states)


def test_the_presence_network_runs_as_it_was_trained():
    net = Layers(shipped_weights())
    finder = BinFinder(np.array(CROSS), 16000, net)
    steps = [finder(step) for step in np.split(recording(CROSS, [20, -100], seconds=1.024).T, 16, axis=1)]
    features, azimuth = np.array([s.features for s in steps]), np.array([s.azimuth for s in steps])
    by_step = [maps(net, features[k : k + 1], azimuth[k : k + 1]) for k in range(16)]
    sums, states, present = map(np.concatenate, zip(*by_step))

    trained = torch_net()
    expected = maps(trained, torch.from_numpy(features), torch.from_numpy(azimuth))
    np.testing.assert_allclose(present, expected[2], atol=2e-3)
    window = presence.window_map(trained, *expected[:2])
    np.testing.assert_allclose(presence.window_map(net, sums, states), window, atol=2e-3)


def test_the_speech_network_runs_as_it_was_trained():
    net = Layers(shipped_weights())
    width = len(net.weights["speech.spectrum"])
    features = np.random.default_rng(0).standard_normal((10, 4, width), np.float32)
    by_step = np.concatenate([speech_logits(net, step[None]) for step in features])
    np.testing.assert_allclose(by_step, speech_logits(torch_net(), torch.from_numpy(features)), atol=2e-3)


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
