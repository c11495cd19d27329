"""The two rounds in which the presence network is trained: the second, gentler one dwells on what is hardest."""

from typing import NamedTuple


class Round(NamedTuple):
    name: str
    learning_rate: float
    walking: float  # the share of scenes in which talkers move
    elevation_weight: float
    # Ids are few, so their loss is noisy: it comes in over this share of the round, once the rest has been learnt.
    birth_ramp: float
    # What a ghost costs, beside a talker who never gets an id:
    ghost_cost: float  # in a moment,
    long_ghost_cost: float  # in a long stream,
    sound_cost: float  # and in addition at a clear other sound


FIRST = Round("presence", 0.004, 0.15, 0.1, birth_ramp=0.5, ghost_cost=0.7, long_ghost_cost=2.0, sound_cost=2.5)
SECOND = Round("refined", 0.0016, 0.4, 0.35, birth_ramp=0.02, ghost_cost=0.55, long_ghost_cost=1.0, sound_cost=4.5)
