"""What every answer type provides."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Generic, Literal, TypeVar

from coalboard.judging.answers.question import Question

T = TypeVar("T")


@dataclass(frozen=True)
class AnswerType(Generic[T]):
    """Reads and compares the answers to one question. A subclass needs `parse` at the least."""

    question: Question
    name: ClassVar[str] = "text"
    """The ruling's `kind`, and the value of `--kind`."""
    rank: ClassVar[int] = 50
    """A text that several types can read belongs to the one with the lowest rank."""

    def parse(self, text: str) -> T | None:
        """The value that the whole text spells. None for a part, or an ambiguous spelling."""
        return None

    def same(self, a: T, b: T) -> bool:
        return a == b

    def precision(self, value: T) -> Fraction | float:
        """A number that is higher for a value that is written more precisely."""
        return 0

    def show(self, answers: Sequence["Answer"]) -> str:
        """One spelling for answers that agree, which come most precise first."""
        texts = [answer.text for answer in answers]
        return max(texts, key=texts.count)


@dataclass(frozen=True)
class Answer:
    """An answer that was read whole, with the type that read it."""

    type: AnswerType[Any]
    value: Any
    text: str
    """As it was written, without its label."""
    direction: Literal["increase", "decrease", ""] = ""
    """Which way the words around the value point, as those of `Profit: 19` and `Loss: 19` do."""

    @property
    def kind(self) -> str:
        return self.type.name

    def __str__(self) -> str:
        return self.type.show([self])
