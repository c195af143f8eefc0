"""Reading CLUTRR's stories, in which each sentence names two people in square brackets."""

import re
from pathlib import Path
from typing import NamedTuple

from combicore.errors import FileError, InputError
from combicore.tables import read_table

MAX_SENTENCES, MAX_WORDS = 100, 100
_PERSON, _QUOTED = re.compile(r"\[([^\]]+)\]"), re.compile(r"'([^']+)'|\"([^\"]+)\"")
_WORD = re.compile(r"\[[^\]]+\]|\w+")
_PLACEHOLDER = "[]"


class Story(NamedTuple):
    sentences: list[list[str]]
    """Lower-case words, with a placeholder for each name."""
    links: list[tuple[int, int]]
    """The people of each sentence. The question is what person 1 is to person 0."""
    answer: str


def _story(text: str, question: str, answer: str) -> Story:
    asked = [single or double for single, double in _QUOTED.findall(question)]
    if len(set(asked)) != 2 or len(asked) != 2:
        raise InputError("the query must name two people, as in ('Ann', 'Bob')")
    people, sentences, links = {name: number for number, name in enumerate(asked)}, [], []
    for sentence in filter(str.strip, text.split(".")):
        names, words = _PERSON.findall(sentence), _WORD.findall(sentence)
        if len(names) != 2:
            raise InputError(
                f"each sentence must name two people in square brackets: {sentence.strip()[:80]}"
            )
        first, second = (people.setdefault(name, len(people)) for name in names)
        links.append((first, second))
        sentences.append([_PLACEHOLDER if word[0] == "[" else word.lower() for word in words])
    if not 0 < len(sentences) <= MAX_SENTENCES or max(map(len, sentences)) > MAX_WORDS:
        raise InputError(f"a story must have 1 to {MAX_SENTENCES} sentences of at most {MAX_WORDS} words")
    return Story(sentences, links, answer.lower().replace("-", "_").replace("neice", "niece"))


def read_stories(path: Path) -> list[Story]:
    table, stories = read_table(path, min_columns=3), []
    for row, cells in enumerate(zip(*map(table.texts, ("story", "query", "target")), strict=True)):
        try:
            stories.append(_story(*cells))
        except InputError as error:
            raise table.error(error.cause, row) from error
    if not stories:
        raise InputError("the file holds no stories", path)
    return stories


def read_folder(folder: Path) -> tuple[list[Story], dict[str, list[Story]]]:
    """The stories of the `*_train.csv` files, and those of each `*_test.csv` by its name, shortest first."""
    training, tests = (sorted(folder.glob(f"*_{split}.csv*")) for split in ("train", "test"))
    if not training or not tests:
        raise FileError(
            "expected a folder with *_train.csv and *_test.csv files, which may be gzipped", folder
        )
    named = [(path.name.rpartition("_test.")[0], read_stories(path)) for path in tests]
    named.sort(key=lambda pair: max(len(story.links) for story in pair[1]))
    return [story for path in training for story in read_stories(path)], dict(named)
