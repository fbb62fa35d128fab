"""Numbers for what the paper judges by eye. `score` gathers those that suit the data."""

from cogan_lib.metrics.distances import TooFewSamplesError, frechet_distance, kid, manifold_scores
from cogan_lib.metrics.features import Judge, judge_for
from cogan_lib.metrics.modes import mixture_modes, stacked_modes
from cogan_lib.metrics.neighbours import duplicate_radius, near_duplicates, nearest_neighbours
from cogan_lib.metrics.runs import generator_distance, loss_fluctuation, loss_gap
from cogan_lib.metrics.scoring import Scores, compare, score, score_samples
from cogan_lib.metrics.shapes import shape_scores

__all__ = [
    "Judge",
    "Scores",
    "TooFewSamplesError",
    "compare",
    "duplicate_radius",
    "frechet_distance",
    "generator_distance",
    "judge_for",
    "kid",
    "loss_fluctuation",
    "loss_gap",
    "manifold_scores",
    "mixture_modes",
    "near_duplicates",
    "nearest_neighbours",
    "score",
    "score_samples",
    "shape_scores",
    "stacked_modes",
]
