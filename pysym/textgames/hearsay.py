"""What the words between two names say of the world, learned by checking what they say.

    adjoins(X,Y) :- joined(X,"connects to the",Y).

No reward is needed. At the end of a game, each such pair is an example for each relation that the
player was able to check.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator

from pysym.core import bits
from pysym.core.bitsets import Weights, from_members
from pysym.core.candidates import Candidate, Examples
from pysym.core.select import select
from pysym.logic.terms import Rule, Struct, atom, holds
from pysym.sentences.mentions import NameFinder, clauses, links
from pysym.textgames.passages import JOINTS
from pysym.textgames.predicates import ADJOINS, JOINED, LEADS_TO, LIES_IN, X, Y
from pysym.textgames.scene import EXIT, GameScene
from pysym.textgames.turns import exit_name

MAX_CLAIMS = 2000
BITS_A_WORD = 6.0
"""What a word of a pattern costs. More asks for more cases before a pattern is believed."""

Claim = tuple[str, str, bool]
"""A relation, the words that joined its two names, and whether it proved true."""


def joined(
    sentence: str,
    room: str,
    scene: GameScene,
    names: NameFinder,
    familiar: Container[str] | None = None,
) -> Iterator[Struct]:
    """The pairs of names in a sentence. A direction stands for that exit of the room."""
    named = {each: names.mentions(each.words, familiar) for each in clauses([sentence], JOINTS)}
    for one, words, other in links(named):
        way = exit_name(room, one)
        yield atom(JOINED, way if way in scene.kinds else one, words, other)


def checked(pairs: Iterable[Struct], scene: GameScene) -> Iterator[Claim]:
    """What a whole game has shown of these pairs."""
    ways = [way for way, kind in scene.kinds.items() if kind == EXIT]
    unexplored = {scene.first_rooms[way] for way in ways if way not in scene.leads}
    beside = {frozenset((scene.first_rooms[way], room)) for way, room in scene.leads.items()}
    for _, args in pairs:
        one, words, other = map(str, args)
        if other not in scene.offers:
            continue
        if one in scene.leads:
            yield LEADS_TO, words, scene.leads[one] == other
        elif one in scene.offers:
            is_beside = frozenset((one, other)) in beside
            if is_beside or not unexplored >= {one, other}:
                yield ADJOINS, words, is_beside
        elif one in scene.first_rooms and scene.kinds[one] != EXIT:
            yield LIES_IN, words, scene.first_rooms[one] == other


def meanings(claims: Counter[Claim]) -> tuple[dict[Rule, float], tuple[str, ...]]:
    """The cheapest rules for the claims, each with its bits; and the selection's notes."""
    numbers = {claim: number for number, claim in enumerate(claims)}
    true = from_members(numbers[claim] for claim in claims if claim[2])
    false = from_members(numbers[claim] for claim in claims if not claim[2])
    candidates = []
    for relation, words, _ in (claim for claim in claims if claim[2]):
        rule = Rule(atom(relation, X, Y), (holds(JOINED, X, words, Y),))
        both = ((relation, words, side) for side in (True, False))
        covers = from_members(numbers[claim] for claim in both if claim in numbers)
        candidates.append(Candidate(rule, BITS_A_WORD * len(words.split()), covers))
    error_bits, weights = bits.exception(claims.total()), Weights(list(claims.values()))
    examples = Examples(true, false, error_bits, weights, negative_weight=4)
    selection = select(candidates, examples, describe=lambda rule: rule)
    return {each.rule: each.bits for each in selection.chosen}, selection.notes
