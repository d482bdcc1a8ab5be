"""Make the WordNet extract in pysym/wordnet/ from the database files of WordNet 3.0.

    apt-get install wordnet-base
    python tools/wordnet_extract.py /usr/share/wordnet

Each output is a list of lines with tab-separated fields. A sense's id is its line number, from 0.

    words.xz    `word n` or `word a`, sorted; its senses, commonest first; their corpus counts
    senses.xz   topic number; words; hypernyms; similar adjectives; antonyms; related senses; size
    glosses.xz  the definition
    forms.xz    `irregular_form n` or `irregular_form a`, sorted; its base forms
"""

import argparse
import lzma
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

PARTS = {"n": "noun", "a": "adj"}
POINTERS = [{"@", "@i"}, {"&"}, {"!"}, {"^", "+", "=", "\\"}]
LICENCE_LINE = "  "


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="latin-1").splitlines()


def records(folder: Path, pattern: str) -> Iterator[tuple[str, str]]:
    for pos, part in PARTS.items():
        for line in lines(folder / pattern.format(part)):
            if not line.startswith(LICENCE_LINE):
                yield pos, line


def sense_line(line: str, ids: dict[tuple[str, str], int]) -> str:
    _, topic, _, count, *rest = line.partition("|")[0].split()
    end = 2 * int(count, 16)
    words = [re.sub(r"\(\w+\)$", "", word).lower() for word in rest[:end:2]]
    links = list(zip(rest[end + 1 :: 4], rest[end + 2 :: 4], rest[end + 3 :: 4], strict=True))
    fields = [str(int(topic)), " ".join(dict.fromkeys(words))]
    for symbols in POINTERS:
        keys = [(pos.replace("s", "a"), at) for symbol, at, pos in links if symbol in symbols]
        fields.append(" ".join(dict.fromkeys(str(ids[key]) for key in keys if key in ids)))
    return "\t".join(fields)


def with_sizes(rows: list[str]) -> list[str]:
    """Append to each sense the number of senses at or below it."""
    parents = [set(map(int, row.split("\t")[2].split())) for row in rows]
    sizes = Counter[int]()
    for sense in range(len(rows)):
        above, level = set[int](), {sense}
        while level:
            above |= level
            level = {parent for child in level for parent in parents[child]} - above
        sizes.update(above)
    return [f"{row}\t{sizes[sense]}" for sense, row in enumerate(rows)]


def word_lines(folder: Path, ids: dict[tuple[str, str], int]) -> Iterator[str]:
    counts = {}
    for key, number, count in map(str.split, lines(folder / "cntlist.rev")):
        word, _, kind = key.partition("%")
        counts[word, {"1": "n", "3": "a", "5": "a"}.get(kind[0]), int(number)] = count
    for pos, line in records(folder, "index.{}"):
        word, _, total, *rest = line.split()
        senses = [str(ids[pos, offset]) for offset in rest[-int(total) :]]
        seen = [counts.get((word, pos, n), "0") for n in range(1, len(senses) + 1)]
        yield f"{word} {pos}\t{' '.join(senses)}\t{' '.join(seen)}"


def save(path: Path, rows: Iterable[str]) -> None:
    path.write_bytes(lzma.compress("\n".join(rows).encode(), preset=9 | lzma.PRESET_EXTREME))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("wordnet", type=Path, help="the folder that holds data.noun")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "pysym/wordnet")
    args = parser.parse_args()
    data = list(records(args.wordnet, "data.{}"))
    ids = {(pos, line[:8]): number for number, (pos, line) in enumerate(data)}
    forms = [(pos, line.partition(" ")) for pos, line in records(args.wordnet, "{}.exc")]
    save(args.out / "words.xz", sorted(word_lines(args.wordnet, ids)))
    save(args.out / "senses.xz", with_sizes([sense_line(line, ids) for _, line in data]))
    save(
        args.out / "glosses.xz", (x.partition("| ")[2].split('"')[0].strip(" ;:") for _, x in data)
    )
    save(args.out / "forms.xz", sorted(f"{form} {pos}\t{bases}" for pos, (form, _, bases) in forms))
    notice = [line for line in lines(args.wordnet / "data.noun") if line.startswith(LICENCE_LINE)]
    text = "".join(re.sub(r"^ +\d+ ", "", line).rstrip() + "\n" for line in notice)
    (args.out / "LICENSE.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
