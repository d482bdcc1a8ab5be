"""`RuleClassifier`: decision lists as a scikit-learn estimator."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from pysym.core.theory import ScoredRule, Theory, load
from pysym.deadline import Deadline
from pysym.errors import InputError, require
from pysym.files import StrPath
from pysym.logic.terms import Struct
from pysym.tables.model import DecisionList, read_rules
from pysym.tables.row_knowledge import background_of, knowledge_in
from pysym.tabular.cells import as_text
from pysym.tabular.fitting import Settings
from pysym.tabular.reader import Reader
from pysym.tabular.sheet import to_sheet

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import check_consistent_length, check_random_state, validation  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402

if TYPE_CHECKING:
    from sklearn.utils import Tags


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A short decision list over numbers, dates, categories and free text, with missing values.

    Parameters
    ----------
    detail : float or None
        What an error costs, as a multiple of its code length: more detail gives more rules, and
        `math.inf` explains every row that can be. By default it is chosen on held-out rows.
    max_conditions : int
        The most conditions in one rule.
    background : str
        ASP rules about rows. Each atom that they derive of a row may serve as a condition.
    timeout : float or None
        Seconds after which the search stops with the best rules so far.
    random_state : int, RandomState or None
        Decides which rows are held out, and which are sampled in a large table.
    decimal : "." or "," or None
        The decimal mark in texts such as 1.234, where their column leaves it in doubt.
    dates : "dmy" or "mdy" or None
        The order in texts such as 01/02/2024, where their column leaves it in doubt.
    """

    _adopted: Sequence[ScoredRule] = ()

    def __init__(
        self,
        detail: float | None = None,
        max_conditions: int = 8,
        background: str = "",
        timeout: float | None = None,
        random_state: Any = 0,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> None:
        self.detail = detail
        self.max_conditions = max_conditions
        self.background = background
        self.timeout = timeout
        self.random_state = random_state
        self.decimal = decimal
        self.dates = dates

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a list from the rows of X and their classes. A refusal changes nothing."""
        twin = copy(self)
        twin._fit(X, y)
        self.__dict__ = twin.__dict__
        return self

    def _fit(self, X: Any, y: Any) -> None:
        if not (self.detail is None or 0 < self.detail <= math.inf) or self.max_conditions < 1:
            raise InputError("detail and max_conditions must be above 0")
        if self.decimal not in (None, ".", ",") or self.dates not in (None, "dmy", "mdy"):
            raise InputError('decimal must be "." or ",", and dates "dmy" or "mdy"')
        deadline, reader = Deadline(self.timeout), self._reader()
        target = str(getattr(y, "name", None) or "class")
        if y is None:
            raise InputError("RuleClassifier requires y to be passed, but the target y is None")
        y = validation.column_or_1d(y, warn=True)
        if y.dtype.kind in "fO" and not all(
            map(as_text, to_sheet({target: y}).columns[target].distinct[0])
        ):
            raise InputError("y has missing values (NaN): leave those rows out")
        validation.assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        table, formats = reader.learn(to_sheet(self._columns(X, reset=True)))
        check_consistent_length(range(table.size), y)
        values, labels = np.unique(y, return_inverse=True)
        seed = self.random_state
        seed = seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31))
        settings = Settings(self.detail, self.max_conditions, seed, deadline)
        classes = np.array(values.tolist()).tolist()  # plain Python values, for JSON
        model = DecisionList(classes, formats, target, background_of(self.background))
        model.fit(table, labels, settings, self._adopted)
        model.notes = (*reader.notes, *model.notes)
        self.list_, self.classes_ = model, values

    def adopt(self, text: str, where: str = "the rules") -> Self:
        """Run with these rules. A later `fit` keeps them first, and learns from what they leave."""
        if hasattr(self, "list_"):
            self._take(self.list_.adopt(text, where))
        else:
            self._adopted, background = read_rules(text, self.background, where)
            self.background = knowledge_in(background)
        return self

    def apply(self, X: Any) -> NDArray[np.intp]:
        """For each row, the number of the rule that decides it."""
        positions = self._deciding(X)
        return np.array([rule.head.number for rule in self.list_.rules], np.intp)[positions]

    def predict(self, X: Any) -> NDArray[Any]:
        """For each row, the class of the rule that decides it."""
        positions = self._deciding(X)
        return np.asarray(self.classes_[[r.head.outcome for r in self.list_.rules]][positions])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The smoothed class shares among the training rows that the same rule decided."""
        positions, rules = self._deciding(X), self.list_.rules
        own = range(len(rules)), [rule.head.outcome for rule in rules]
        counts = np.array(self.list_.counts, np.float64)
        counts[own] += ~counts.any(axis=1)  # a rule that decided no row counts as right on one
        counts += 1 / len(self.classes_)
        # A rule's own class comes first even in a tie, so that `predict` is the argmax.
        counts[own] = counts.max(axis=1) + 1e-6
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))[positions]

    def explain(self, X: Any) -> list[str]:
        """For each row, the rule that decides it, in words."""
        positions = self._deciding(X)
        glosses = [scored.gloss.removeprefix("else ") for scored in self.theory.rules]
        return [glosses[position] for position in positions]

    def facts(self, X: Any) -> list[Struct]:
        """The rows, named 1, 2, ..., as facts for `theory.query`, `theory.why` or plain clingo."""
        columns = self._columns(X)
        return self.list_.facts(columns, self._reader())

    @property
    def theory(self) -> Theory:
        """The list as a logic program."""
        validation.check_is_fitted(self)
        return self.list_.theory

    def save(self, path: StrPath) -> None:
        """Write the model as JSON."""
        replace(self.theory, loaded=getattr(self, "_loaded", "")).save(path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """A classifier from a model that `save` or `pysym solve --target` wrote."""
        return cls.from_theory(load(path))

    @classmethod
    def from_theory(cls, theory: Theory) -> Self:
        """The classifier whose `theory` this is."""
        model = DecisionList.from_theory(theory)
        classifier = cls()
        classifier._take(model)
        classifier.classes_ = np.array(model.classes)
        classifier.n_features_in_ = len(model.formats)
        classifier._loaded = theory.loaded
        return classifier

    def _take(self, model: DecisionList) -> None:
        self.list_, self.background = model, knowledge_in(model.background)
        self._adopted = model.syntax.to_scored(rule for rule in model.rules if rule.adopted)

    def _deciding(self, X: Any) -> NDArray[np.intp]:
        columns = self._columns(X)
        return self.list_.deciding(self.list_.read(columns, self._reader()))

    def _reader(self) -> Reader:
        return Reader(self.decimal, self.dates)

    def _columns(self, X: Any, reset: bool = False) -> Any:
        """A frame's columns go by name, and an array's by position."""
        if not reset:
            validation.check_is_fitted(self)
        names = list(getattr(X, "columns", ()))
        if names and all(isinstance(name, str) for name in names):
            if len(set(names)) < len(names) or (reset and not len(X)):
                raise InputError("X must have at least one row, and no two columns of one name")
            if reset or hasattr(self, "feature_names_in_"):
                validation.validate_data(self, X, reset=reset, skip_check_array=True)
            if reset or hasattr(self, "feature_names_in_") or "x0" not in self.list_.formats:
                return {name: X[name] for name in names}
        rows = validation.validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        titles = [f"x{index}" for index in range(rows.shape[1])] if reset else self.list_.formats
        return dict(zip(titles, rows.T, strict=True))

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if self._adopted:
            twin._adopted = self._adopted
        return twin

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
