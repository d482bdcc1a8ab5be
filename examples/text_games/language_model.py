"""A text agent that asks a small local language model wherever it has no rule to follow.

    pip install torch transformers
    python examples/text_games/language_model.py [MODEL]

MODEL is a chat model's name on the Hugging Face hub, or a folder that holds one.
"""

import sys

from transformers import AutoModelForCausalLM, AutoTokenizer

import pysym
from pysym.envs.text_game import play
from pysym.envs.tidy import TidyGame

NAME = sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
SHORTLIST = 8
"""How many of the agent's candidates the model chooses among."""

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME, dtype="float32")


def language_model(situation):
    """Let the model write a command. One this small is held to the agent's first candidates."""
    tried = {turn.command for turn in situation.history}
    untried = [command for command in situation.candidates if command not in tried]
    if not untried:
        return None
    done = ", ".join(turn.command for turn in situation.history[-5:]) or "nothing"
    question = (
        f"You are playing a text game. Put things where they belong.\n{situation.text}\n"
        f"So far you did: {done}.\nWhat is your next command?"
    )
    chat = [{"role": "user", "content": question}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    start, end = prompt.input_ids.shape[1], tokenizer.eos_token_id
    spellings = [
        [*tokenizer.encode(command, add_special_tokens=False), end]
        for command in untried[:SHORTLIST]
    ]

    def next_tokens(_, tokens):
        written = tokens[start:].tolist()
        return [each[len(written)] for each in spellings if each[: len(written)] == written]

    tokens = model.generate(
        **prompt, max_new_tokens=32, do_sample=False, prefix_allowed_tokens_fn=next_tokens
    )
    return tokenizer.decode(tokens[0, start:], skip_special_tokens=True)


agent = pysym.TextAgent(fallback=language_model)


def show(command, turn):
    print(f"> {command}{'  (+1)' if turn.reward else ''}\n    {agent.reason}")


for seed in range(3):
    game = TidyGame("easy", seed)
    print(game.name)
    result = play(agent, game, watch=show)
    print(f"score {result.score:.2f} in {result.steps} steps")
print(agent.theory)
