"""LaTeX as MathML, which browsers draw with no script and no network.

Chromium knows only the core of MathML, so the converter's output is rewritten into that.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

# Code and figures come first, since a dollar sign in them is not maths.
_SPANS = re.compile(
    r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|<img [^>]*>|\\."
    r"|\$\$(?P<block>.+?)\$\$|\$(?P<inline>(?:[^$\\\n]|\\.|\n(?!\s*\n))+)\$",
    re.S,
)
# LaTeX that the converter gets wrong, and an equivalent that it gets right.
_REWRITES = {
    r"\\begin\{[pbBvV]matrix\}": r"{\g<0>",
    r"\\end\{[pbBvV]matrix\}": r"\g<0>}",
    r"(\\begin|\\end)\{aligned\}": r"\1{split}",
    r"\\mathrm\{(\w)\}": r"\\mathrm{{\1}}",
    r"\\sim(?![A-Za-z])": "\N{TILDE OPERATOR}",
}
_ALPHABETS = {"bold", "bold-italic", "double-struck", "monospace", "sans-serif", "script"}
_ACCENTS = {"^": "\N{MODIFIER LETTER CIRCUMFLEX ACCENT}", "~": "\N{SMALL TILDE}", "¯": "¯"}
_RELATIONS = set("=<>≤≥≈≠⇒→\N{TILDE OPERATOR}")
_SIGNS = set("+±\N{MINUS SIGN}")
_BARS = set("|‖")
_CLOSERS = set(")]}⟩⌋⌉!") | _BARS
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "munderover")
_THIN = "0.167em"
# A browser never breaks a line inside one <math>, so a formula longer than this is cut up.
_CHARACTERS_KEPT_TOGETHER = 18


class BadMaths(ValueError):
    pass


def replace_maths(markdown: str, replacement: Callable[[str, bool], str]) -> str:
    """Put `replacement(latex, is_block)` in place of each formula.

    >>> replace_maths("`$a$` costs $b$", lambda latex, block: latex.upper())
    '`$a$` costs B'
    """

    def replace(span: re.Match[str]) -> str:
        latex = span["block"] or span["inline"]
        return replacement(latex, bool(span["block"])) if latex else span[0]

    return _SPANS.sub(replace, markdown)


@lru_cache(maxsize=20_000)
def mathml(latex: str, *, block: bool = False) -> str:
    """HTML for one formula, which may wrap onto more lines. `BadMaths` says what is amiss."""
    row = _convert(latex, block)
    _mend(row)
    pieces = []
    for nodes in _unbreakable_runs(row):
        piece = Element("math", displaystyle="true") if block else Element("math")
        piece.extend(nodes)
        pieces.append(tostring(piece, encoding="unicode", short_empty_elements=False))
    joined = "<wbr>".join(pieces)
    return f'<span class="displayed">{joined}</span>' if block else joined


def _convert(latex: str, block: bool) -> Element:
    unescaped = re.sub(r"\\.", "", latex)
    if unescaped.count("{") != unescaped.count("}") or re.search(r"[\x00-\x09\x0b-\x1f]", latex):
        raise BadMaths(f"unbalanced braces or a lost backslash in {latex!r}")
    rewritten = latex
    for pattern, equivalent in _REWRITES.items():
        rewritten = re.sub(pattern, equivalent, rewritten)
    try:
        (row,) = convert_to_element(rewritten, display="block" if block else "inline")
    except Exception as error:
        raise BadMaths(f"{type(error).__name__} in {latex!r}") from error
    for node in row.iter():
        # The converter's text mixes entities with bare < and &. Serialising escapes it evenly.
        node.text = html.unescape(node.text or "")
        if node.tag == "mi" and re.fullmatch(r"\\[A-Za-z]+", node.text):
            raise BadMaths(f"unknown command {node.text} in {latex!r}")
    return row


def _mend(parent: Element) -> None:
    for node in parent:
        _mend(node)
        _mend_token(node)
    if parent.tag == "mover" and len(parent) == 2:
        _mend_accent(parent)
    elif parent.tag in ("mrow", "mtd", "mstyle", "msqrt"):
        _space(parent)
    elif parent.tag in _SCRIPTED:
        for operator in (each for script in parent[1:] for each in script.iter("mo")):
            operator.attrib |= {"lspace": "0", "rspace": "0"}


def _mend_accent(mover: Element) -> None:
    base, accent = mover
    is_wide = len("".join(base.itertext())) > 1 and not base.findall(".//msub")
    if accent.text == "\N{HORIZONTAL BAR}" or (accent.text == "¯" and is_wide):
        mover.remove(accent)
        mover.tag, mover.attrib = "mrow", {"class": "overlined"}
    elif accent.text == "^" and is_wide:
        accent.text = "\N{COMBINING CIRCUMFLEX ACCENT}"  # The one that the font can widen.
    elif accent.text in _ACCENTS:
        mover.set("accent", "true")
        accent.text, accent.attrib = _ACCENTS[str(accent.text)], {"stretchy": "false"}


def _mend_token(node: Element) -> None:
    text, variant = node.text or "", node.get("mathvariant")
    if variant in _ALPHABETS and node.tag != "mtext":
        node.text = "".join(_in_alphabet(char, str(variant)) for char in text)
        del node.attrib["mathvariant"]
    elif node.tag == "mi" and text in {*_RELATIONS, *_SIGNS, ":"}:
        node.tag = "mo"
    elif node.tag == "mi" and not variant and "\N{GREEK CAPITAL LETTER ALPHA}" <= text <= "Ω":
        node.set("mathvariant", "normal")
    elif text == "\N{PRIME}":
        node.set("class", "prime")


def _in_alphabet(char: str, alphabet: str) -> str:
    """Unicode's own bold or script letter, since Chromium ignores `mathvariant`."""
    letter = re.sub("LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(char, ""))
    style = "BOLD" if char.isdigit() and alphabet == "bold-italic" else alphabet.upper()
    try:
        return unicodedata.lookup(f"MATHEMATICAL {style.replace('BOLD-', 'BOLD ')} {letter}")
    except KeyError:
        return char


def _space(row: Element) -> None:
    """TeX's spacing: none around a leading sign or a bar, and a little after a name like log."""
    nodes = list(row)
    for before, node, after in zip([None, *nodes], nodes, [*nodes[1:], None], strict=False):
        base = node[0] if node.tag in _SCRIPTED and len(node) else node
        text = base.text or ""
        if base.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
            base.tag = "mo"
            base.set("lspace", _THIN if _ends_a_term(before) else "0")
            base.set("rspace", _THIN if after is not None and after.tag != "mo" else "0")
        elif base.tag != "mo":
            continue
        elif text in {*_BARS, "/"} or (len(nodes) == 1 and text == ","):
            base.attrib |= {"lspace": "0", "rspace": "0", "stretchy": base.get("stretchy", "false")}
        elif text in _SIGNS and after is not None:
            base.set("form", "infix" if _ends_a_term(before) else "prefix")


def _ends_a_term(node: Element | None) -> bool:
    if node is None or node.tag == "mspace" or (node.tag == "mtext" and not str(node.text).strip()):
        return False
    return node.tag != "mo" or node.text in _CLOSERS


def _unbreakable_runs(row: Element) -> Iterator[list[Element]]:
    """A line may end after a relation, a sum's sign or a comma."""
    run: list[Element] = []
    length = 0
    for node in row:
        run.append(node)
        length += len("".join(node.itertext()))
        may_end = node.text in {*_RELATIONS, ","} or node.get("form") == "infix"
        if node.tag == "mo" and may_end and length >= _CHARACTERS_KEPT_TOGETHER:
            node.set("form", "infix")
            yield run
            run, length = [], 0
    if run:
        yield run
