"""Methods say what the losses are; schedules say who learns when."""

from cogan_lib.methods.average import Average
from cogan_lib.methods.cooperative import Cooperative, cooperation_loss
from cogan_lib.methods.gan import Gan
from cogan_lib.methods.guided import GuidedHinge
from cogan_lib.methods.mad_gan import MadGan
from cogan_lib.methods.matlab import MatlabGan, flip_labels
from cogan_lib.methods.play import Play, Team
from cogan_lib.methods.pulls import Covering, Fading, Rescue
from cogan_lib.methods.schedules import Alternating, Dynamic, Game, Schedule, Simultaneous

__all__ = [
    "Alternating",
    "Average",
    "Cooperative",
    "Covering",
    "Dynamic",
    "Fading",
    "Game",
    "Gan",
    "GuidedHinge",
    "MadGan",
    "MatlabGan",
    "Play",
    "Rescue",
    "Schedule",
    "Simultaneous",
    "Team",
    "cooperation_loss",
    "flip_labels",
]
