"""CLUTRR: learning what sentences say about kinship from short stories, and answering on long ones."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from dplastar.limits import Limits
from dplastar.neural.model import Model
from dplastar.program import Program
from dplastar.syntax.terms import Term, Value, Var, arguments, make_list
from dplastar.tasks.runs import Report, Run, program_text
from dplastar.tasks.stories import Story
from dplastar.training.batches import Batches

_PADDING, _UNKNOWN = 0, 1
_WIDTH, _RELATIONS = 32, 11
_PEAK_RATE = 1e-2
_SEARCH_STEPS = 2_000_000


class SentenceEncoder(nn.Module):
    """The paper's two-layer bidirectional GRU, on one sentence at a time."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, _WIDTH)
        self.reader = nn.GRU(_WIDTH, _WIDTH, num_layers=2, batch_first=True, bidirectional=True)

    def forward(self, words: Tensor) -> Tensor:
        lengths = (words != _PADDING).sum(1).cpu()
        packed = nn.utils.rnn.pack_padded_sequence(self.embedding(words), lengths, True, enforce_sorted=False)
        last = self.reader(packed)[1]
        return torch.cat((last[-2], last[-1]), 1)


def _query(story: Story, answer: Value) -> Term:
    return Term(
        "kin", make_list(Term("link", at, *link) for at, link in enumerate(story.links)), 0, 1, answer
    )


def _words(stories: Sequence[Story], vocabulary: Mapping[str, int]) -> Tensor:
    """(story, sentence, word)"""
    sentences = max(len(story.sentences) for story in stories)
    longest = max(len(sentence) for story in stories for sentence in story.sentences)
    words = torch.full((len(stories), sentences, longest), _PADDING)
    for row, story in enumerate(stories):
        for at, sentence in enumerate(story.sentences):
            words[row, at, : len(sentence)] = torch.tensor(
                [vocabulary.get(word, _UNKNOWN) for word in sentence]
            )
    return words


def _accuracy(model: Model, stories: Sequence[Story], vocabulary: Mapping[str, int]) -> float:
    queries = [_query(story, Var("Name")) for story in stories]
    predictions = model.predict(queries, top_k=1, words=_words(stories, vocabulary))
    answers = [None if term is None else arguments(term)[-1] for term, _ in predictions]
    return sum(answer == story.answer for answer, story in zip(answers, stories, strict=True)) / len(stories)


def train_clutrr(train: Sequence[Story], tests: Mapping[str, Sequence[Story]], run: Run) -> Report:
    """Training is exact, and an answer is that of the best proof. The last test gives `test_accuracy`."""
    torch.manual_seed(run.seed)
    known = sorted({word for story in train for sentence in story.sentences for word in sentence})
    vocabulary = {word: number for number, word in enumerate(known, _UNKNOWN + 1)}
    heads = {"subject_net": 2, "gender_net": 2, "relation_net": _RELATIONS}
    networks: dict[str, nn.Module] = {"encoder": SentenceEncoder(_UNKNOWN + 1 + len(known))}
    networks |= {
        name: nn.Sequential(nn.Linear(2 * _WIDTH, size), nn.Softmax(1)) for name, size in heads.items()
    }
    model = Model(Program(program_text("clutrr"), limits=Limits(search_steps=_SEARCH_STEPS)), networks)
    batches = Batches([_query(story, story.answer) for story in train], {"words": _words(train, vocabulary)})
    history = run.fit(model, [run.stage(batches, 1, _PEAK_RATE)], "clutrr")
    scores = {f"accuracy_{name}": _accuracy(model, stories, vocabulary) for name, stories in tests.items()}
    return Report(model, history, {"test_accuracy": [*scores.values()][-1], **scores})
