"""Controls for tables: RIPPER, a pruned tree and boosted trees, behind `fit` and `predict`."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pysym.errors import require


class _Control:
    """Neither control reads text, so each is given its most telling words and pairs of words."""

    conditions: int
    words: int

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def _learn_words(self, frame: Any, labels: Any) -> None:
        text = require("sklearn.feature_extraction.text", "sklearn")
        selection = require("sklearn.feature_selection", "sklearn")
        pipeline = require("sklearn.pipeline", "sklearn")
        self._readers = {}
        for name in frame.select_dtypes(exclude="number"):
            counter = text.CountVectorizer(
                binary=True, ngram_range=(1, 2), min_df=2, token_pattern=r"\^|[^\W_]+"
            )
            reader = pipeline.make_pipeline(
                counter, selection.SelectKBest(selection.chi2, k=self.words)
            )
            with warnings.catch_warnings(action="ignore"):  # fewer words than asked for
                self._readers[name] = reader.fit("^ " + frame[name].fillna(""), labels)

    def _numbers(self, frame: Any) -> NDArray[np.float64]:
        parts = [frame.select_dtypes("number").to_numpy(float)]
        for name, reader in self._readers.items():
            parts.append(reader.transform("^ " + frame[name].fillna("")).toarray())
        return np.hstack(parts)


class PrunedTree(_Control):
    """CART with cost-complexity pruning, whose strength is chosen by cross-validation.

    `conditions` counts it as rules, one for each leaf. `splits` counts each shared test once.
    """

    words = 1500

    def fit(self, frame: Any, labels: Any) -> Self:
        trees = require("sklearn.tree", "sklearn")
        selection = require("sklearn.model_selection", "sklearn")
        self._learn_words(frame, labels)
        rows, tree = self._numbers(frame), trees.DecisionTreeClassifier(random_state=self.seed)
        if self._readers and not np.isnan(rows).any():
            rows = require("scipy.sparse", "sklearn").csc_matrix(rows)
        strengths = np.array([0.25, 0.5, 1, 2, 4, 8]) / len(labels) * 1.01
        folds = selection.KFold(3, shuffle=True, random_state=self.seed)
        search = selection.GridSearchCV(tree, {"ccp_alpha": strengths[::-1]}, cv=folds)
        self._tree = search.fit(rows, labels).best_estimator_
        nodes = self._tree.tree_
        self.splits = int(nodes.n_leaves) - 1
        self.conditions = int((nodes.compute_node_depths() - 1)[nodes.children_left < 0].sum())
        return self

    def predict(self, frame: Any) -> NDArray[Any]:
        return np.asarray(self._tree.predict(self._numbers(frame)))


class Ripper(_Control):
    """wittgenstein's RIPPER has two classes. As in Cohen's, it takes many from the rarest up."""

    words = 150

    def fit(self, frame: Any, labels: Any) -> Self:
        wittgenstein = require("wittgenstein", "dev")
        self._learn_words(frame, labels)
        rows, labels = self._frame(frame), np.asarray(labels)
        classes, counts = np.unique(labels, return_counts=True)
        *rarer, self._default = classes[np.argsort(counts, kind="stable")]
        self._sets, self.conditions = [], 0
        for label in rarer:
            rules = wittgenstein.RIPPER(random_state=self.seed)
            with warnings.catch_warnings(action="ignore"):
                rules.fit(rows.copy(), (labels == label).astype(int), pos_class=1)
            self.conditions += rules.ruleset_.count_conds()
            self._sets += [(label, rules)] if rules.ruleset_.count_conds() else []
            rows, labels = rows[labels != label].reset_index(drop=True), labels[labels != label]
        return self

    def predict(self, frame: Any) -> NDArray[Any]:
        rows, answers = self._frame(frame), np.full(len(frame), self._default, object)
        for label, rules in reversed(self._sets):
            with warnings.catch_warnings(action="ignore"):
                answers[np.array(rules.predict(rows.copy()), bool)] = label
        return answers

    def _frame(self, frame: Any) -> Any:
        return require("pandas", "tables").DataFrame(self._numbers(frame)).add_prefix("x")


class BoostedTrees:
    """scikit-learn's, untuned, with texts as categories. It has no size that a person reads."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        ensemble = require("sklearn.ensemble", "sklearn")
        self._trees = ensemble.HistGradientBoostingClassifier(random_state=seed, **settings)

    def fit(self, frame: Any, labels: Any) -> Self:
        self.classes_ = self._trees.fit(self._coded(frame), labels).classes_
        return self

    def predict(self, frame: Any) -> NDArray[Any]:
        return np.asarray(self._trees.predict(self._coded(frame)))

    def predict_proba(self, frame: Any) -> NDArray[np.float64]:
        return np.asarray(self._trees.predict_proba(self._coded(frame)))

    def _coded(self, frame: Any) -> Any:
        return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
