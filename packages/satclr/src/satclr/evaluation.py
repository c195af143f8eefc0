"""How much a few labels achieve on top of an encoder's embeddings."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from combicore.arrays import as_count
from combicore.files import StrPath
from satclr.embedding import embed
from satclr.encoders.light import LightEncoder
from satclr.families.catalogue import MAX_FORMULAS, generate

_MAX_ITERATIONS = 1000


def probe_accuracy(
    model: StrPath | LightEncoder | None = None,
    family: str = "sr",
    variables: int = 10,
    labels: int = 100,
    tests: int = 2000,
    seed: int = 0,
) -> float:
    """The share of `tests` fresh formulas whose satisfiability a logistic regression predicts.

    The regression and its scaling see `labels` formulas and nothing else. Nothing is tuned on further labels.
    """
    labels, tests = as_count(labels, "labels", 2, MAX_FORMULAS), as_count(tests, "tests", 1, MAX_FORMULAS)
    first_test = labels + labels % 2  # twins stay on one side
    formulas, satisfiable = generate(family, first_test + tests, variables, seed)
    embeddings = embed(formulas, model)
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=_MAX_ITERATIONS))
    probe.fit(embeddings[:labels], satisfiable[:labels])
    return float(probe.score(embeddings[first_test:], satisfiable[first_test:]))
