import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from coursekit.instructor.maths import BadMaths, mathml
from coursekit.instructor.pages.rendering import phrase, prose
from coursekit.problems.markdown import blocks_text


def tree(markup):
    return ElementTree.fromstring(f"<div>{markup.replace('<wbr>', '')}</div>")


def formulas(markdown):
    return ["".join(math.itertext()) for math in tree(str(prose(markdown))).iter("math")]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("`$a$` and $b$", ["b"]),
        ("```\n$a$ `\n\n$b$\n```\n\n$c$", ["c"]),
        (r"From \$5 to \$6", []),
        ("- $a_1 * b$ and $c_2 * d$", ["a1*b", "c2*d"]),
        ("| $|a|$ | b |\n|--|--|\n| $x_1$ | $y_2$ |", ["|a|", "x1", "y2"]),
        (blocks_text([pd.DataFrame({"$|t|$": [1]})]), ["|t|"]),
        (r"$a<b \text{<i>&}$", ["a<b<i>&"]),
        ("$$\na\n=\nb\n$$", ["a=b"]),
        (r"$\boldsymbol\beta \mathbf{1}$", ["\U0001d737\U0001d7cf"]),
    ],
)
def test_maths_is_found_and_kept_whole(markdown, expected):
    assert formulas(markdown) == expected


def test_a_power_of_a_matrix_is_valid():
    (power,) = tree(mathml(r"\begin{pmatrix}1 \\ 2\end{pmatrix}^{-1}")).iter("msup")
    assert len(power) == 2


def test_a_long_formula_can_wrap_and_loses_nothing():
    latex = " + ".join(f"{number}.5" for number in range(40))
    pieces = formulas(f"${latex}$")
    assert len(pieces) > 5 and "".join(pieces) == latex.replace(" ", "")


@pytest.mark.parametrize("latex", [r"\frac{a", r"\nosuchcommand <b>", "\beta"])
def test_bad_maths_is_named_when_checked_and_shown_as_text_on_a_page(latex):
    with pytest.raises(BadMaths):
        mathml(latex)
    assert re.fullmatch("<code>[^<]+</code>", phrase(f"${latex}$"))
