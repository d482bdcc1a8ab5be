"""What all learners have in common: a theory, through which they are saved and loaded."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar, Self

from pysym.core.theory import Theory, load
from pysym.errors import InputError, opening
from pysym.files import StrPath


class Learner(ABC):
    kind: ClassVar[str]
    """The `learner` field of this class's theories."""
    _loaded = ""
    """The `loaded` mark of the theory that it came from, so that it may be saved over that file."""

    @property
    @abstractmethod
    def theory(self) -> Theory:
        """What has been learned so far, with the state needed to go on."""

    @classmethod
    @abstractmethod
    def _restore(cls, theory: Theory) -> Self:
        """The learner whose `theory` this is."""

    @abstractmethod
    def _adopt(self, theory: Theory) -> None:
        """Put the theory's rules and background in force, or refuse and change nothing."""

    def adopt(self, text: str, where: str = "the rules") -> Self:
        """Run with these rules in place of the learner's own. They outlast later learning."""
        self._adopt(self.theory.edited(text, where))
        return self

    @classmethod
    def from_theory(cls, theory: Theory) -> Self:
        """The learner that goes on from a theory of its own kind."""
        if theory.learner != cls.kind:
            cause = f"this is a {theory.learner} model; {cls.__name__} needs {cls.kind}"
            raise InputError(f"{theory.source}: {cause}" if theory.source else cause)
        with opening(theory.source):
            learner = cls._restore(theory)
        learner._loaded = theory.loaded
        return learner

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """The learner that was saved there."""
        return cls.from_theory(load(path))

    def save(self, path: StrPath) -> None:
        """Write its theory: see `Theory.save`."""
        replace(self.theory, loaded=self._loaded).save(path)
