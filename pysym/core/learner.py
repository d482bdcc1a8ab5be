"""What all learners have in common: a theory, through which they are saved and loaded."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from pysym.core.theory import Theory, load
from pysym.errors import InputError, opening
from pysym.files import StrPath

_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class Learner(ABC):
    kind: ClassVar[str]
    """The `learner` field of this class's theories."""

    @property
    @abstractmethod
    def theory(self) -> Theory:
        """What has been learned so far, with the state needed to go on."""

    @classmethod
    @abstractmethod
    def _restore(cls, theory: Theory) -> Self:
        """The learner whose `theory` this is."""

    @classmethod
    def from_theory(cls, theory: Theory) -> Self:
        if theory.learner != cls.kind:
            raise InputError(f"this is a {theory.learner} model; {cls.__name__} needs {cls.kind}")
        try:
            with opening(getattr(theory, "source", "")):
                learner = cls._restore(theory)
            str(learner.theory)  # damaged figures show now, and not at the next save
            return learner
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"damaged {cls.kind} model: {error!r}") from error

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls.from_theory(load(path))

    def save(self, path: StrPath) -> None:
        self.theory.save(path)
