"""A simulated scene through a localizer."""

from collections.abc import Iterator

from ssl_bnp.frontend.stft import step_samples
from ssl_bnp.localizer import Localizer
from ssl_bnp.results import Result
from ssl_bnp.simulation.simulator import Simulator


def scene_results(simulator: Simulator, localizer: Localizer) -> Iterator[Result]:
    """A moving array's true pose comes with each step, as from perfect odometry."""
    rate, route, samples = simulator.scene.sample_rate, simulator.scene.route, 0
    for block in simulator.blocks(step_samples(rate)):
        samples += len(block)
        position, orientation = route.pose_at(samples / rate) if route.moves else (None, None)
        yield from localizer.push(block, position=position, orientation=orientation)
