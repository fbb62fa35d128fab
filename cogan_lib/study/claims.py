"""The paper's ten claims, each as statements that the results can decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from cogan_lib.study.plan import SAME_COMPUTE
from cogan_lib.study.verdicts import Part, verdict

FD, APART, SWING = "Fréchet distance", "generator distance", "G's loss fluctuation"
DUPLICATES, LONGER = "duplicates among 2,000", "single" + SAME_COMPUTE
MERGED = 0.25  # a generator distance


@dataclass(frozen=True)
class Claim:
    text: str
    parts: Sequence[Part]  # these decide the verdict, on the paper's own terms
    controls: Sequence[Part] = ()  # these ask whether the pull beats λ = 0
    others: Sequence[Part] = ()  # these are reported, and have no vote


mnist = partial(Part, experiment="mnist", metric=FD)
celeba = partial(Part, experiment="celeba", metric=FD)
grid = partial(Part, experiment="grid", metric="misplaced")
stacked = partial(Part, experiment="stacked-mnist", metric="KL")
chairs = partial(Part, experiment="chairs", metric="matching distance", arm="dynamic")
sweep = partial(mnist, step=1500)

CLAIMS = {
    1: Claim(
        "On MNIST it starts slower, overtakes a standard GAN, and converges from 2,000",
        [
            mnist("starts slower", arm="single", against="cooperative", step=500),
            mnist("is ahead by 2,000", against="single", step=2000),
            mnist("gains under 10% after that", step=3000, since=2000, above=0.9),
        ],
        [mnist("is ahead of λ = 0", against="independent", step=2000)],
        [
            mnist("λ = 0 is ahead by 2,000", arm="independent", against="single", step=2000),
            mnist("ends ahead at equal compute", against=LONGER),
        ],
    ),
    2: Claim(
        "On CelebA it learns faster, and gives better faces than DCGAN and MAD-GAN",
        [
            celeba("learns faster than DCGAN", against="single", step=1000),
            celeba("ends better than DCGAN", against="single"),
            celeba("ends better than MAD-GAN", against="mad-gan"),
        ],
        [celeba("ends better than λ = 0", against="independent")],
        [celeba("ends better at equal compute", against=LONGER)],
    ),
    3: Claim(
        "It reduces mode collapse and duplicates",
        [
            grid("spreads better over 25 modes", metric="KL", against="single"),
            stacked("spreads better over 1,000 modes", against="single"),
            celeba("repeats fewer faces", metric=DUPLICATES, against="single"),
        ],
        [
            grid("beats λ = 0 on 25 modes", metric="KL", against="independent"),
            stacked("beats λ = 0 on 1,000 modes", against="independent"),
        ],
        [
            Part("spreads better over 5 modes", "line", "KL", against="single"),
            Part("beats λ = 0 on 5 modes", "line", "KL", against="independent"),
            grid("beats MAD-GAN on 25 modes", metric="KL", against="mad-gan"),
            stacked("beats MAD-GAN on 1,000 modes", against="mad-gan"),
            stacked("beats equal compute on 1,000 modes", against=LONGER),
        ],
    ),
    4: Claim(
        "It narrows the fluctuation of the losses",
        [
            celeba("G's loss swings less", metric=SWING, against="single"),
            celeba("D's loss swings less", metric="D's loss fluctuation", against="single"),
        ],
        [celeba("G's swings less than at λ = 0", metric=SWING, against="independent")],
        [
            mnist("G's swings less on digits", metric=SWING, against="single"),
            mnist("and less than at λ = 0", metric=SWING, against="independent"),
        ],
    ),
    5: Claim(
        "A small λ does nothing, a large one merges the generators, and the best lies between",
        [
            sweep("a small λ leaves them apart", metric=APART, arm="small strength", above=0.8),
            sweep("a large λ merges them", metric=APART, arm="large strength", below=MERGED),
            sweep("the tuned λ beats the small", against="small strength"),
            sweep("the tuned λ beats the large", against="large strength"),
        ],
        [sweep("the tuned λ beats 0", against="independent")],
        [
            grid("small: apart, on points", metric=APART, arm="small strength", above=0.8),
            grid("large: merged, on points", metric=APART, arm="large strength", below=MERGED),
            grid("tuned beats small, on points", against="small strength"),
            grid("tuned beats large, on points", against="large strength"),
        ],
    ),
    6: Claim(
        "The 2-norm is slightly better than the 1-norm",
        [mnist("the 2-norm ends better", against="1-norm", margin=0.03)],
        others=[grid("and on points", against="1-norm", margin=0.03)],
    ),
    7: Claim(
        "Generators of different architectures stay distinct",
        [
            mnist("they stay apart on digits", metric=APART, above=MERGED),
            celeba("they stay apart on faces", metric=APART, above=MERGED),
        ],
        others=[
            sweep("twins come closer", metric=APART, arm="twins", against="cooperative"),
            sweep("twins merge", metric=APART, arm="twins", below=MERGED),
        ],
    ),
    8: Claim(
        "More generators add capacity",
        [
            grid("two beat one", against="single"),
            grid("four beat two", arm="four", against="cooperative"),
        ],
        [grid("four beat four at λ = 0", arm="four", against="four independent")],
        [
            grid("four beat two at λ = 0", arm="four independent", against="independent"),
            grid("two beat one at equal compute", against=LONGER),
        ],
    ),
    9: Claim(
        "The dynamic schedule keeps G and D in step better than a fixed ratio",
        [chairs("the losses stay closer", metric="loss gap", against="fixed")],
        others=[chairs("the shapes are better", against="fixed", margin=0.03)],
    ),
    10: Claim(
        "It generates recognisable 3-D shapes, and smaller batches do better",
        [
            chairs("most samples pass for chairs", metric="recognisable", above=0.5),
            chairs("batches of 5 beat 20", against="batch of 20", margin=0.03),
        ],
    ),
}


def verdicts(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim."""
    rows = {
        number: {
            "claim": claim.text,
            "verdict": verdict(claim.parts, results),
            "the pull beats λ = 0": verdict(claim.controls, results) if claim.controls else "–",
        }
        for number, claim in CLAIMS.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")
