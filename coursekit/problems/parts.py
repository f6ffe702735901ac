"""The kinds of answer. A part joins a public form to its key, mistakes and worked steps."""

import inspect
import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from string import ascii_lowercase
from typing import Any, ClassVar

import numpy as np

from coursekit.problems.forms import Form, shape_words
from coursekit.problems.functions import read_outputs, run_function, same_output
from coursekit.problems.givens import freeze
from coursekit.problems.markdown import Block, call_text, code, tex
from coursekit.problems.plain import Plain, to_plain


@dataclass(eq=False)
class Part:
    """One thing to answer, in a variable called `name`.

    `mistakes` maps a diagnosis to what that mistake gives (None where it cannot arise).
    `follow` recomputes the answer from earlier parts, named by its parameters, and returns
    None where the student's earlier answer makes this part trivial.
    """

    name: str
    _: KW_ONLY
    ask: str
    answer: Any
    steps: Sequence[Block] = ()
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    follow: Callable[..., Any] | None = None
    weight: float = 1

    # With two or three options a mistake often lands on the key, and that is no flaw of the draw.
    has_few_options: ClassVar[bool] = False

    @cached_property
    def form(self) -> Form:
        raise NotImplementedError

    @cached_property
    def key(self) -> Any:
        return self.read(self.as_plain(self.answer))

    def known_mistakes(self) -> Mapping[str, Any]:
        return {message: value for message, value in self.mistakes.items() if value is not None}

    def as_plain(self, value: Any) -> Plain:
        return to_plain(value)

    def read(self, plain: Plain) -> Any:
        return self.form.read(plain)

    def matches(self, given: Any, target: Any, widen: float = 1) -> bool:
        return bool(given == target)

    def is_right(self, given: Any) -> bool:
        return self.matches(given, self.key)

    def is_trivial(self, target: Any) -> bool:
        """Whether a followed-through answer could be written down with no work."""
        return False

    def explain(self, given: Any) -> str:
        """What is amiss with a wrong answer that is no named mistake."""
        return ""

    def as_typed(self, value: Any) -> Any:
        """The value as a student with a calculator would hand it in."""
        return value

    def answer_text(self) -> str:
        return str(self.key)


@dataclass(eq=False, kw_only=True)
class _Rounded(Part):
    """Right within one unit of the last digit asked for, plus `slack` for rounded steps."""

    decimals: int = 3
    significant: int | None = None
    slack: float = 0

    @property
    def digits(self) -> str:
        if self.significant:
            return f"to at least {self.significant} significant digits"
        return f"to at least {self.decimals} decimal{'' if self.decimals == 1 else 's'}"

    def places(self, value: float) -> int:
        if not self.significant:
            return self.decimals
        return self.significant - 1 - math.floor(math.log10(abs(value))) if value else 12

    def tolerance(self, target: Any) -> np.ndarray:
        units = [10.0 ** -self.places(value) for value in np.ravel(target)]
        # Just under a unit, so that the neighbours of an exact answer are wrong.
        return 0.999 * np.reshape(units, np.shape(target)) + self.slack

    def matches(self, given: Any, target: Any, widen: float = 1) -> bool:
        return bool(np.all(np.abs(given - target) <= widen * self.tolerance(target)))

    def is_trivial(self, target: Any) -> bool:
        return any(self.matches(target * 0 + plain, target) for plain in (0, 1, -1))

    def as_typed(self, value: Any) -> Any:
        rounded = [round(float(item), self.places(item)) for item in np.ravel(value)]
        return np.reshape(rounded, np.shape(value)).tolist()


@dataclass(eq=False, kw_only=True)
class Number(_Rounded):
    @cached_property
    def form(self) -> Form:
        return Form("number", self.name, self.ask, f"a number, {self.digits}")

    def explain(self, given: float) -> str:
        fewer_places = range(max(self.places(self.key) - 2, 0), self.places(self.key))
        if given and any(given == round(self.key, places) for places in fewer_places):
            return f"You rounded too far. Give it {self.digits}."
        return ""

    def answer_text(self) -> str:
        places = max(self.places(self.key), 0) if self.key else 0
        return f"${round(self.key, places) + 0.0:.{places}f}$"


@dataclass(eq=False, kw_only=True)
class Array(_Rounded):
    """A vector or matrix. An answer with the labels `rows` and `columns` is put in order."""

    rows: Sequence[Any] = ()
    columns: Sequence[Any] = ()

    @cached_property
    def form(self) -> Form:
        shape = np.shape(self.answer)
        counts = np.asarray(self.answer).dtype.kind in "iu"
        wanted = shape_words(shape) + (", as a list of rows" if len(shape) == 2 else "")
        return Form(
            "array",
            self.name,
            self.ask,
            wanted if counts else f"{wanted}, each entry {self.digits}",
            shape=list(shape),
            rows=[str(label) for label in self.rows],
            columns=[str(label) for label in self.columns],
        )

    def explain(self, given: np.ndarray) -> str:
        right = np.abs(given - self.key) <= self.tolerance(self.key)
        return f"{right.sum()} of the {right.size} entries are right." if right.any() else ""

    def answer_text(self) -> str:
        places = max(
            self.places(value) for value in np.ravel(self.key) if value or not self.significant
        )
        return f"${tex(self.key, places)}$"


@dataclass(eq=False, kw_only=True)
class Count(Part):
    @cached_property
    def form(self) -> Form:
        return Form("count", self.name, self.ask, "a whole number")

    def is_trivial(self, target: int) -> bool:
        return target == 0


@dataclass(eq=False, kw_only=True)
class Label(Part):
    options: Sequence[Any]
    has_few_options = True

    @cached_property
    def form(self) -> Form:
        options = to_plain(list(self.options))
        listed = ", ".join(code(f'"{o}"' if isinstance(o, str) else str(o)) for o in options)
        return Form("label", self.name, self.ask, f"one of {listed}", options=options)


@dataclass(eq=False, kw_only=True)
class Choice(Part):
    """One of several statements. `answer` and each mistake are among `options`."""

    options: Sequence[str]
    shuffle: bool = True
    has_few_options = True

    def arrange(self, seed: int) -> None:
        if self.shuffle:
            # Only random() is promised to give the same numbers in every Python version.
            draw = random.Random(seed).random
            self.options = sorted(self.options, key=lambda _: draw())

    @cached_property
    def form(self) -> Form:
        return Form("choice", self.name, self.ask, "one letter, in quotes", list(self.options))

    def as_typed(self, value: str) -> str:
        return ascii_lowercase[list(self.options).index(value)]

    def answer_text(self) -> str:
        return f"({self.as_typed(self.key)}) {self.key}"


@dataclass(eq=False, kw_only=True)
class Indices(Part):
    """A set of positions that is never empty, numbered from `start`."""

    start: int = 0

    @cached_property
    def form(self) -> Form:
        wanted = f"a list of indices in any order, counting from {self.start}"
        return Form("indices", self.name, self.ask, wanted)

    def known_mistakes(self) -> Mapping[str, Any]:
        other = 1 - self.start
        shifted = [index + other - self.start for index in self.key]
        message = f"You counted from {other}. This question counts from {self.start}."
        return {**super().known_mistakes(), message: shifted}

    def explain(self, given: frozenset[int]) -> str:
        return f"You list {len(given - self.key)} too many and miss {len(self.key - given)}."

    def as_typed(self, value: Any) -> list[int]:
        return sorted(int(index) for index in value)

    def answer_text(self) -> str:
        return ", ".join(map(str, sorted(self.key)))


@dataclass(eq=False, kw_only=True)
class Example(Part):
    """Any number, vector or matrix shaped like `answer` that has the required properties.

    `requires` maps the message for a failure to its test. The tests run in order and stop at
    the first failure, so an early one can keep bad values from a later one.
    """

    requires: Mapping[str, Callable[[Any], Any]]

    @cached_property
    def form(self) -> Form:
        shape = np.shape(self.answer)
        wanted = f"{shape_words(shape)}; many answers are right"
        return Form("array" if shape else "number", self.name, self.ask, wanted, shape=list(shape))

    def explain(self, given: Any) -> str:
        return next((message for message, holds in self.requires.items() if not holds(given)), "")

    def is_right(self, given: Any) -> bool:
        return not self.explain(given)

    def matches(self, given: Any, target: Any, widen: float = 1) -> bool:
        return bool(np.array_equal(given, target))

    def as_typed(self, value: Any) -> Any:
        return np.asarray(value).tolist()

    def answer_text(self) -> str:
        return f"for example ${tex(self.key, 6)}$"


@dataclass(eq=False, kw_only=True)
class Function(Part):
    """A function that must agree with `answer` on every tuple of arguments.

    Students see `examples` and never `hidden`. Of the library it may call only `allowed`.
    Each mistake is a function too. `unordered` compares the results as sets.
    """

    examples: Sequence[tuple[Any, ...]]
    hidden: Sequence[tuple[Any, ...]]
    allowed: Sequence[str] = ()
    unordered: bool = False

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(inspect.signature(self.answer).parameters)})"

    @cached_property
    def cases(self) -> list[Any]:
        return freeze([*self.examples, *self.hidden])

    @cached_property
    def key(self) -> list[Plain]:
        return self.read(run_function(self.answer, self.cases, allowed=None))

    @cached_property
    def form(self) -> Form:
        frozen = freeze(list(self.examples))
        returned = run_function(self.answer, frozen, allowed=None)["returned"]
        examples = [
            {"arguments": case, "call": call_text(self.name, example), "returns": result}
            for example, case, result in zip(self.examples, frozen, returned, strict=True)
        ]
        library = ", ".join(code(f"ck.{name}") for name in self.allowed)
        limit = f"only {library} from coursekit" if library else "nothing from coursekit"
        return Form(
            "function",
            self.name,
            self.ask,
            f"a function {code(self.signature)} that does not round and calls {limit}",
            examples=examples,
            allowed=list(self.allowed),
            unordered=self.unordered,
        )

    def as_plain(self, value: Any) -> Plain:
        trusted = any(value is ours for ours in self.mistakes.values())
        return run_function(value, self.cases, None if trusted else self.allowed)

    def read(self, plain: Plain) -> list[Plain]:
        return read_outputs(self.form, plain)

    def matches(self, given: list[Plain], target: list[Plain], widen: float = 1) -> bool:
        pairs = zip(given, target, strict=False)
        return len(given) == len(target) and all(same_output(*p, self.unordered) for p in pairs)

    def explain(self, given: list[Plain]) -> str:
        agreed = sum(same_output(*p, self.unordered) for p in zip(given, self.key, strict=False))
        return f"It gives the right result on {agreed} of {len(self.key)} inputs."

    def answer_text(self) -> str:
        return "any function that gives the same results"


@dataclass(eq=False, kw_only=True)
class Written(Part):
    """Text that a person marks. `answer` is a model answer."""

    rubric: Sequence[str]

    @cached_property
    def form(self) -> Form:
        return Form("written", self.name, self.ask, "a few sentences")

    def answer_text(self) -> str:
        return f"{self.answer}\n\n**Rubric**\n\n" + "\n".join(f"- {line}" for line in self.rubric)
