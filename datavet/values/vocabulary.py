"""What a column's name suggests, by the words in `vocabulary.yaml`."""

from functools import cache
from pathlib import Path

import yaml

from datavet.db.names import words_in


@cache
def _concepts() -> dict[str, dict[str, str]]:
    # The base loader keeps `no` and `on` as words.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return dict(yaml.load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"), loader))


@cache
def words_for(*concepts: str) -> frozenset[str]:
    """The words of these concepts, in every language."""
    return frozenset(word for concept in concepts for words in _concepts()[concept].values() for word in words.split())


@cache
def scales() -> list[dict[str, int]]:
    """For each ordered scale, the place of each of its labels, as `words_in` spells them."""
    steps = (scale.split(",") for scale in _concepts()["scales"].values())
    return [
        {" ".join(words_in(label)): at for at, step in enumerate(scale) for label in step.split("/")} for scale in steps
    ]


@cache
def degrees() -> dict[str, float]:
    """For each word or phrase such as `very`, how strongly it holds. Below 0, it denies."""
    return {
        " ".join(words_in(phrase)): float(strength)
        for strength, phrases in _concepts()["degrees"].items()
        for phrase in phrases.split("/")
    }


@cache
def opposites() -> frozenset[tuple[str, ...]]:
    """Pairs such as `bad` and `good`, with the lower end of the scale first."""
    return frozenset(tuple(pair.split("/")) for pair in words_for("opposites"))


def suggests(name: str, *concepts: str) -> bool:
    """Whether a word of the name, or all its words run together, belongs to one of these concepts."""
    words = words_in(name)
    return not words_for(*concepts).isdisjoint([*words, "".join(words)])
