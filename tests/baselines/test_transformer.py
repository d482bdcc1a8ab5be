import os
import pickle
import random
from dataclasses import replace

import pytest

from pysym import InputError
from pysym.bench.jobs import Options
from pysym.bench.suites import neural
from pysym.bench.sweep import plan
from pysym.envs.episodes import demonstrations, episode, make, wins
from pysym.envs.sequences import puzzles

torch = pytest.importorskip("torch")
torch.set_num_threads(1)

from pysym.baselines.neural import (  # noqa: E402
    TransformerPolicy,
    TransformerReasoner,
    TransformerSequences,
)
from pysym.baselines.neural_language import TransformerLanguage  # noqa: E402
from pysym.baselines.transformer import Transformer  # noqa: E402

EPISODES = ["the sky is", "the grass is", "snow is"]
ANSWERS = ["blue", "green", "white"]


def reasoner(seed=0, preset="small", steps=30):
    return TransformerReasoner(preset, steps, seed).fit(EPISODES, ANSWERS)


def write(path, sentences):
    path.write_text("\n".join(map(" ".join, sentences)))
    return path


def test_policy_learns_to_win_on_layouts_it_has_not_seen():
    env = make("pysym/KeyGoal-v0", size=4, walls=0)
    policy = TransformerPolicy(steps=250).fit(demonstrations(env, 400))
    steps = [step for steps in demonstrations(env, 30, seed=10_000) for step in steps]
    agreed = sum(policy.likeliest(step.observation) == step.action for step in steps)
    assert agreed / len(steps) > 0.7
    assert sum(wins(episode(env, policy, 10_000 + k)) for k in range(10)) >= 8
    larger, _ = make("pysym/KeyGoal-v0", size=20).reset(seed=0)
    assert policy.act(larger) in range(5)


def test_it_learns_a_rule_family_and_not_another():
    model = TransformerSequences(steps=150)
    model.fit([(*p.terms, p.answer) for p in puzzles("alt", 500, seed=1000)])

    def right(family):
        return sum(model.next_term(p.terms) == p.answer for p in puzzles(family, 20))

    assert right("alt") >= 18
    assert right("double") <= 2


def test_it_writes_negative_numbers():
    assert TransformerSequences(steps=40).fit([(1, -12)]).next_term([1]) == -12


def test_reasoner_answers_among_the_choices():
    model = reasoner()
    assert [model.answer(text, ANSWERS) for text in EPISODES] == ANSWERS
    assert model.answer("words never met", ["zzz", "blue"]) == "blue"


def test_language_model_learns_order_and_cannot_see_ahead(tmp_path):
    draw = random.Random(0)
    words = list("abcdefgh")
    pairs = [[w for w in draw.choices(words, k=20) for w in (w, w.upper())] for _ in range(330)]
    model = TransformerLanguage(steps=50).fit(write(tmp_path / "train", pairs[:300]))
    # Every other word is one of eight at random, so no honest model gets below the root of 8.
    assert 8**0.5 < model.perplexity(write(tmp_path / "test", pairs[300:])) < 4.5


@pytest.mark.parametrize("length", [1, 22, 23, 24, 47, 48, 49, 1000])
def test_perplexity_scores_every_token_once(tmp_path, length):
    model = TransformerLanguage(steps=1).fit(write(tmp_path / "train", [["a", "b"]]))
    with torch.no_grad():
        model.network.embedding.zero_()
        model.network.bias.zero_()
    test = write(tmp_path / "test", [["a", *["unheard"] * (length - 1)]])
    assert model.perplexity(test) == pytest.approx(len(model.network.index))


def test_sampled_softmax_is_close_to_the_exact_loss():
    network = Transformer([str(k) for k in range(5000)])
    batch = network.encode([([{"1": 1.0}], [str(k) for k in range(0, 5000, 100)])])
    exact = torch.nn.functional.nll_loss(network.predict(batch), batch.targets[0])
    assert network._loss(batch).item() == pytest.approx(exact.item(), abs=0.1)


def test_padding_changes_no_prediction():
    network = Transformer(["a", "b", "c"])
    short, long = ([{"a": 1.0}, {"b": 1.0}], ["c"]), ([{"a": 1.0, "c": 2.0}] * 9, ["a", "b"])
    alone, padded = (network.predict(network.encode(e)) for e in ([short], [short, long]))
    assert torch.allclose(alone[0], padded[0], atol=1e-5)


def test_full_preset_has_about_14m_parameters_and_trains():
    network = reasoner(preset="full", steps=4).network
    assert 13.5e6 < network.size < 14.5e6
    assert network.losses[-1][1] < network.losses[0][1]


def test_the_seed_decides_the_weights():
    first, again, other = (reasoner(seed, steps=3).network.embedding for seed in (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_checkpoints_and_pickles_keep_the_answers(tmp_path):
    model = reasoner()
    model.save(tmp_path / "m.pt")
    for copy in TransformerReasoner.load(tmp_path / "m.pt"), pickle.loads(pickle.dumps(model)):
        assert [copy.answer(text, ANSWERS) for text in EPISODES] == ANSWERS
    with pytest.raises(InputError, match="not of a TransformerPolicy"):
        TransformerPolicy.load(tmp_path / "m.pt")


def test_loading_a_checkpoint_runs_nothing(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"format": Trap()}, tmp_path / "trap.pt")
    (tmp_path / "cut.pt").write_bytes(reasoner(steps=1).checkpoint()[:100])
    for name in "trap.pt", "cut.pt", "missing.pt":
        with pytest.raises(InputError, match=name):
            TransformerReasoner.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_its_rows_stand_beside_the_learners():
    (job,) = plan("neural", Options(quick=True), ["lessons"])
    result = neural.run(replace(job, settings={**job.settings, "steps": 2}))
    assert set(result.also) <= {(job.table, job.task) for job in plan("lessons", Options())}
    assert "small preset, trained for 2 steps in" in result.note


def test_misuse_is_named():
    with pytest.raises(InputError, match="call fit first"):
        TransformerReasoner().answer("a", ["b"])
    with pytest.raises(InputError, match="small or full"):
        reasoner(preset="huge")
    with pytest.raises(InputError, match="no episodes"):
        TransformerPolicy().fit([])
