"""The main loop: several searches take turns at improving one target's theory.

Each search has an allowance of work: its own share, times the doubt that its theory leaves.

    sharing   the search that has used the least of its allowance goes next
    stopping  a search rests once it has spent its allowance without a gain; all rest, the end
    unless    the theory may be chance: then the complete searches go on

Work is counted, not timed, so the result does not depend on load.
"""

from pysym.core.select import allows_rules
from pysym.relational.attempts import Attempt, Attempts
from pysym.relational.joins.meter import SECOND
from pysym.relational.programs.turns import WholePrograms
from pysym.relational.recursion.reach import out_of_reach
from pysym.relational.searches import PLAIN_SEARCHES, SEARCHES, PlainRules, Turns
from pysym.relational.shared_searches import Aggregates, HeadShapes, Paths, Residuals, SmallestFirst

# Allowances trade time for the chance of a better theory. They were set on Popper's public tasks
# and on planted rules with no bias; one second is about one second on a thousand examples.
BRIEF = 0.03 * SECOND
"""For a theory that leaves no doubt: enough to tell an easy task from a hard one."""
POLISH = 0.1 * SECOND
"""For a theory that fits and could be shorter. It grows with the theory's patches and size."""
NOISY = 0.4 * SECOND
"""The most, where errors are expected."""
NARROW, SHORT_BODY = 0.12 * SECOND, 4
"""The same within modes that allow so few literals: there, more work only fitted more noise."""
AN_ERROR = 0.02 * SECOND
"""The same for each error within a listed bias, where a few leave little to be saved."""
PERSIST = 2.0 * SECOND
"""The most, while examples that look clean are unexplained."""
THOROUGH = 10.0 * SECOND
"""For the search by size, while the theory fails to compress or is mostly patches."""
TINY, PATCHY, LONG = 4, 12, 40
"""Literals: a theory that leaves no doubt; patches, and a size, that each double `POLISH`."""
FEW_PATCHES = 6
"""Literals of patches past which the data may well be noisy."""
A_POSITIVE = 0.004 * SECOND
"""With positives only, the most for each: few examples cannot support a long search."""


def search(
    attempts: Attempts, prove: bool = False, plain: bool = False, thorough: bool = False
) -> None:
    """Improve the attempts until no search is worth more work; then prove the choice, if asked.

    With `thorough`, a theory that may be chance keeps the search by size going.
    """
    if not attempts.problem.neg.size or not allows_rules() or out_of_reach(attempts.problem):
        return
    kinds = (*(PLAIN_SEARCHES if plain else SEARCHES), HeadShapes)
    searches: list[Turns] = [kind(attempt) for attempt in attempts.all for kind in kinds]
    by_size = SmallestFirst(attempts)
    shared = (
        []
        if plain
        else [Aggregates(attempts), by_size, Residuals(attempts), WholePrograms(attempts)]
    )
    shared.append(Paths(attempts))
    while True:
        doubts = {attempt: doubt(attempt, attempts) for attempt in attempts.all}
        allowances = {each: each.share() * doubts[each.attempt] for each in searches}
        allowances = {each: max(work, each.least()) for each, work in allowances.items()}
        allowances |= {each: each.share() * max(doubts.values()) for each in shared}
        due = [each for each, allowance in allowances.items() if each.fruitless < allowance]
        if not due and thorough and not attempts.problem.assumed:
            allowances = _last_allowances(attempts.choice, searches, by_size)
            due = [each for each, allowance in allowances.items() if each.fruitless < allowance]
        if not due:
            break
        turns = {e: (e.head_start + e.worked / e.urgency()) / allowances[e] for e in due}
        chosen = min(due, key=turns.__getitem__)
        if chosen in shared:
            chosen.attempt = attempts.choice
        for other in attempts.all:
            chosen.attempt.learn_from(other)
        chosen.take_turn(allowances[chosen] - chosen.fruitless)
        if chosen in shared and not chosen.fruitless:  # the others have new parts to work with
            for each in searches:
                each.fruitless = 0.0
    for other in attempts.all:
        attempts.choice.learn_from(other)
    if prove:
        proving = attempts.choice
        for each in reversed(searches):
            if each.attempt is proving:
                each.prove()


def _last_allowances(
    choice: Attempt, searches: list[Turns], by_size: SmallestFirst
) -> dict[Turns, float]:
    """While the theory may be chance, both complete searches go on, until one has tried all."""
    if (
        choice.is_structured
        and choice.is_convincing
        and "enable_recursion" in choice.problem.bias.flags
    ):
        return {}
    if not choice.may_be_chance or choice.flat.exhausted or not by_size.has_untried:
        return {}
    (plain,) = (each for each in searches if type(each) is PlainRules and each.attempt is choice)
    if by_size.is_swept:  # a sweep that ends is a proof, which only a theory with rules needs
        return {by_size: THOROUGH / 20, plain: THOROUGH / (4 if choice.size else 10)}
    return {by_size: THOROUGH, plain: THOROUGH / 4}


def doubt(attempt: Attempt, attempts: Attempts) -> float:
    """How much work without a gain it takes to accept this attempt's theory."""
    most = _most(attempt, attempts)
    if attempt.has_needless_errors:
        return most
    if attempt.is_structured or attempt.size <= TINY:
        return min(most, BRIEF)
    return min(most, POLISH * (1 + (attempt.patches / PATCHY) ** 2 + (attempt.size / LONG) ** 2))


def _most(attempt: Attempt, attempts: Attempts) -> float:
    """The effort goes to whichever kind of theory the data so far support."""
    exact, problem = attempts.exact, attempts.problem
    if problem.assumed:
        if attempt is not exact and (exact.is_convincing or not exact.flat.started):
            return 0.0
        return max(BRIEF, min(POLISH, A_POSITIVE * problem.pos.size))
    declared = problem.bias.declarations
    if attempt is exact:
        if declared and declared.expects_noise and attempts.fit == "auto":
            return BRIEF
        if not attempts.has_evident_noise:
            return PERSIST
        # What plain rules take for noise may be a recursion that is not yet found.
        return PERSIST / 2 if "enable_recursion" in problem.bias.flags else POLISH
    is_narrow = declared and problem.language.max_body <= SHORT_BODY
    noisy = NARROW if is_narrow else NOISY
    if attempts.fit == "noisy":
        return noisy
    if exact.flat.worked < BRIEF and not exact.flat.exhausted and not exact.is_convincing:
        return 0.0
    if exact.errors or exact.patches > FEW_PATCHES:
        return noisy if problem.bias.is_open else min(noisy, max(BRIEF, AN_ERROR * attempt.errors))
    if exact.patches:
        return BRIEF
    # A flipped label also hides as a needless literal, or as one rule split in two.
    return BRIEF / 3 if attempts.rare_errors >= 1 and not exact.flat.errors else 0.0
