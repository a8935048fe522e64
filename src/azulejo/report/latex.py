"""Tables and text for LaTeX, with only the packages booktabs and longtable."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from azulejo.report.tables import Table, as_text

# A4 inside margins of 25 mm, the space between columns, and a generous letter at 8 pt; all in points.
_LINE, _GAP, _LETTER = 455, 6, 4.7
# In letters. A longer word may break anywhere, and a longer cell is cut, lest a row be taller than a page.
_LONGEST_WORD, _LONGEST_CELL, _WIDEST_TEXT = 14, 240, 22
_SIGNS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    **{
        sign: rf"\text{name}{{}}"
        for sign, name in zip("\\~^<>|", "backslash asciitilde asciicircum less greater bar".split(), strict=True)
    },
    **{
        sign: f"$\\{name}$"
        for sign, name in zip("↑↓∞·Δ×", "uparrow downarrow infty cdot Delta times".split(), strict=True)
    },
    **dict(
        zip('–—“”‘’"…²ºª', ["--", "---", "``", "''", "`", "'", "''", r"\dots{}", "$^2$", "$^o$", "$^a$"], strict=True)
    ),
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0327", "`'^~=u.\"rvc", strict=True))


class _Width(NamedTuple):
    """Of a column, in points: for its longest word, and for cells that read well."""

    least: float
    wanted: float


def escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def as_latex(table: Table, source: str) -> str:
    """One longtable or, where the columns do not fit a line, several that repeat the columns which name a row."""
    lines = [table["columns"], *([_cut(cell) for cell in row] for row in as_text(table))]
    filled = [at for at in range(len(lines[0])) if not table["rows"] or any(line[at] for line in lines[1:])]
    is_text = {at: all(isinstance(row[at], str) for row in table["rows"]) for at in filled}
    widths = {at: _column([line[at] for line in lines], is_text[at]) for at in filled}
    keys = filled[: next((place for place, at in enumerate(filled) if not is_text[at]), 0)]
    parts = list(_parts(keys, [at for at in filled if at not in keys], {at: own.wanted for at, own in widths.items()}))
    captions = [
        f"{table['title']}{f' (part {number} of {len(parts)})' * (len(parts) > 1)}. {source}"
        for number in range(1, len(parts) + 1)
    ]
    return "".join(
        _longtable([[line[at] for at in part] for line in lines], _squeezed([widths[at] for at in part]), caption)
        for part, caption in zip(parts, captions, strict=True)
    )


def _parts(keys: list[int], others: list[int], widths: dict[int, float]) -> Iterator[list[int]]:
    """A table of differences has one number among its words, and is better squeezed than split."""
    part = list(keys)
    for at in others:
        if len(part) > len(keys) and len(others) > 3 and sum(widths[own] for own in (*part, at)) > _LINE:
            yield part
            part = list(keys)
        part.append(at)
    yield part


def _column(cells: list[str], is_text: bool) -> _Width:
    """An interval goes under its mean, and is split only where the line is short."""
    least = max(3, min(max(_letters(word) for cell in cells for word in cell.split(" ")), _LONGEST_WORD))
    intervals = (_letters(part) for cell in cells[1:] for part in re.split(r" (?=\[)", cell))
    wanted = max(least, min(_WIDEST_TEXT, max(map(len, cells)) // 2 if is_text else max(intervals, default=0)))
    return _Width(least * _LETTER + _GAP, wanted * _LETTER + _GAP)


def _squeezed(columns: list[_Width]) -> list[float]:
    """Where the line is too short, cells wrap between words before any word breaks."""
    least, wanted = map(sum, zip(*columns, strict=True))
    share = min(max((_LINE - least) / (wanted - least), 0), 1) if wanted > least else 0
    return [own.least + share * (own.wanted - own.least) for own in columns]


def _letters(word: str) -> float:
    """Its width, in small letters."""
    return sum(map(_letter, word))


def _letter(letter: str) -> float:
    if letter >= "\u0250" and letter not in _SIGNS:
        # pdfLaTeX prints a character that it lacks as eight.
        return 8
    if letter in "MW%@—":
        return 1.9
    return 1.45 if letter.isupper() or letter in "mw&#∞…" else 1


def _longtable(lines: list[list[str]], widths: list[float], caption: str) -> str:
    total = max(sum(widths), 0.6 * _LINE)
    shares = [width / total * 0.99 for width in widths]
    columns = "".join(rf"p{{\dimexpr {share:.3f}\linewidth-{_GAP}pt}}" for share in shares)
    room = [(share * _LINE - _GAP) / _LETTER for share in shares]
    header, *rows = (
        " & ".join(rf"\raggedright {_breakable(cell, letters)}" for cell, letters in zip(line, room, strict=True))
        + r" \tabularnewline"
        for line in lines
    )
    return "\n".join(
        [
            rf"{{\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
            r"\setlength{\LTcapwidth}{\linewidth}\sloppy",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption[]{{{_breakable(caption, 30)}}} \tabularnewline",
            rf"\toprule {header} \midrule \endfirsthead",
            rf"\toprule {header} \midrule \endhead",
            r"\bottomrule \endfoot",
            *rows,
            r"\end{longtable}}",
            "",
        ]
    )


def _cut(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…"


def _breakable(text: str, letters: float) -> str:
    """A word that might not fit may break after any letter."""

    def word(own: str) -> str:
        fits = _letters(own) <= letters + 1
        return re.sub(r"^(\[?)-(?=\d)", r"\1$-$", escaped(own)) if fits else r"\allowbreak{}".join(map(_character, own))

    return " ".join(map(word, unicodedata.normalize("NFC", text).split()))


def _character(character: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", character))
    if character in _SIGNS or character.isascii():
        return _SIGNS.get(character, character if character.isprintable() else "")
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    # XeLaTeX and LuaLaTeX take any character, where pdfLaTeX would stop.
    return rf"\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi{{}}"
