"""Selection and the bias bind, a background can be used, and an edited program is run."""

import subprocess
from random import Random

import pytest

import pysym
from pysym.errors import InputError, LimitError
from pysym.sequences.predict import sequence_theory

SQUARES = [1, 4, 9, 16, 25, 36]
CODES = Random(0).sample(range(100, 999), 12)
TABLE = " ".join(f"code({n},{code})." for n, code in enumerate(CODES, 1))


def test_clingo_makes_the_choice(replaced):
    doubling = [2, 4, 8, 16, 32, 64]
    assert "term(N-1)" in str(sequence_theory(doubling))
    with replaced("select", ":- pick(C), uses(C,term)."):
        theory = sequence_theory(doubling)
    assert theory.figures["next_term"] == 128
    assert "term(N-1)" not in str(theory)
    with replaced("select", ":- pick(_)."):
        assert pysym.next_term([5, 5, 5]) is None
    with replaced("select", ":- not pick(9999)."):
        assert "allows no choice" in str(sequence_theory([5, 5, 5]))


def test_the_bias_forbids_prices_and_is_checked(replaced):
    plain = sequence_theory(SQUARES)
    with replaced("sequence_bias", old='"**",520; '):
        theory = sequence_theory(SQUARES)
    assert "^" in str(plain) and "^" not in str(theory)
    assert theory.figures["next_term"] == 49
    with replaced("sequence_bias", old='"N",268', new='"N",368'):
        assert sequence_theory(SQUARES).bits == pytest.approx(plain.bits + 1)
    with replaced("sequence_bias", "condition(cube,1)."), pytest.raises(InputError, match="cube"):
        sequence_theory(SQUARES)


def test_a_background_gives_functions_that_prolog_runs_too():
    terms = [2 * code + 1 for code in CODES]
    theory = sequence_theory(terms[:7], background=TABLE)
    assert theory.figures["next_term"] == terms[7]
    assert [a["X"] for a in theory.query("between(1, 14, N), term(N, X)")] == terms
    assert pysym.next_term(terms[:7]) is None


def test_sets_pairs_and_names_that_are_taken(tmp_path):
    members = [2, 3, 8, 9, 11, 17, 18, 20, 25, 29]
    (path := tmp_path / "b.lp").write_text(
        f"prime({';'.join(map(str, members))}). length(N,K,(N*K*K+7)\\11) :- N = 0..40, K = 0..9."
        " step(N,K) :- prime(N), K = 1..3. name(ann)."
    )
    for terms in (
        members,
        [int(n in members) for n in range(1, 21)],
        [(9 * n + 7) % 11 * n for n in range(1, 11)],
    ):
        theory = sequence_theory(terms[:-1], background=path)
        assert theory.figures["next_term"] == terms[-1], str(theory)
        answers = theory.query(f"between(1, {len(terms)}, N), term(N, X)")
        assert [answer["X"] for answer in answers] == terms


@pytest.mark.parametrize(
    ("background", "error", "message"),
    [
        ("code(1,2", InputError, "background:1"),
        ("{ code(1) }.", InputError, "several answer sets"),
        ("name(ann).", InputError, "nothing that a sequence can use"),
        ("missing.lp", InputError, "missing.lp"),
        ("".join(f"p{n}(1)." for n in range(9)), LimitError, "#show"),
    ],
)
def test_a_bad_background_is_named(background, error, message):
    with pytest.raises(error, match=message):
        pysym.next_term(SQUARES, background=background)


def test_files_go_with_the_command(cli, root):
    done = cli("solve", "--sequence", "31,59,90,120,151", root / "examples/sequences/months.lp")
    assert "% next term: 181" in done.stdout
    assert cli("solve", "--sequence", "1,2,3", "table.csv").returncode == 2


def test_an_edited_program_gives_what_swipl_gives(cli, tmp_path):
    theory = sequence_theory([1, 1, 2, 3, 5])
    theory.export(tmp_path / "m.json")
    text = (tmp_path / "m.pl").read_text().replace("X is B+D", "X is B+2*D")
    (tmp_path / "edited.pl").write_text(text)
    command = ["swipl", "-q", "-g", "term(60, X), print(X)", "-t", "halt", "edited.pl"]
    wanted = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert wanted == str((2**60 - 1) // 3)
    assert theory.edited(text).query("term(60, X)") == [{"X": int(wanted)}]
    assert "next term" not in str(theory.edited(text))
    assert cli("query", "m.json", "term(60, X)", "--rules", "edited.pl").stdout == f"X = {wanted}\n"


def test_only_the_rules_that_give_terms_have_support():
    theory = sequence_theory([n for n in range(1, 51) if n % 3 == 0 or n % 5 == 0])
    counted = [scored for scored in theory.rules if scored.support is not None]
    assert {scored.rule.head.name for scored in counted} == {"term"}
    assert "edited" not in str(theory)
    assert len(counted) < len(theory.rules)
    assert sum(scored.support for scored in counted) == theory.figures["terms"]
