"""From text to facts, and from names to senses."""

from pysym import TextAgent, wordnet
from pysym.textgames.lexicon import interpret

KITCHEN = """-= Kitchen =-
On the counter you see a raw red potato and a knife. There is a closed plain door leading north.
You are carrying: a sliced fried carrot.

Ingredients:
carrot
  red potato

Directions:
dice the red potato
  prepare meal
"""
COMMANDS = ["take red potato from counter", "drop carrot", "open plain door", "go east", "look"]


def test_a_turn_becomes_things_places_exits_and_a_recipe():
    script = iter(["go east", "go west"])
    agent = TextAgent(fallback=lambda *_: next(script))
    agent.act(KITCHEN, COMMANDS)
    agent.learn(0, False)
    agent.act("-= Hall =-\nYou are carrying: a sliced fried carrot.", ["go west", "drop carrot"])
    assert {str(fact) for fact in agent.facts} >= {
        "sliced(carrot)",
        'listed("red potato",ingredients)',
        'told("red potato",dice)',
        "here(hall)",
        "carried(carrot)",
        'at("red potato",counter)',
        'door_of("north of kitchen","plain door")',
        'leads("east of kitchen",hall)',
        'leads("west of hall",kitchen)',
    }


def test_context_chooses_the_sense():
    def classes(name, *context):
        return {path[-1].words[0] for path in interpret(name, context).paths}

    assert "garment" in classes("jumper", "wardrobe", "shirt", "cardigan")
    assert "tableware" in classes("plate", "dishwasher", "fork", "saucer")
    assert "fruit" not in classes("nut", "bolt", "screw", "rivet")
    assert "fruit" in classes("nut", "apple", "almond", "walnut")


def test_wordnet():
    assert wordnet.base_forms("Knives") == ["knife"]
    apple = wordnet.senses("apple", "n")[0]
    assert [sense.name for sense in apple.hypernyms] == ["edible_fruit.n.01", "pome.n.01"]
    assert wordnet.hypernym_paths(apple)[0] == (apple,)
    assert apple.topic == "food" and "fruit" in apple.gloss
    assert 1 < apple.size < apple.hypernyms[0].size
    assert "scarlet" in wordnet.synonyms("red", "a")
    assert wordnet.senses("wet", "a")[0].antonyms[0].words == ("dry",)
    assert wordnet.senses("qzx") == []
