"""A student, and the several ids under which platforms and registrars know them."""

import re
import unicodedata

import msgspec

# The kinds of id, best to show first. A student may type any of these as their own.
OWN_KINDS = ("login", "id", "number", "email", "folder")
# These mean something only inside one platform, or one download.
INTERNAL_KINDS = ("canvas", "brightspace", "moodle", "file")

Key = tuple[str, str]


class Person(msgspec.Struct, omit_defaults=True, eq=False):
    name: str = ""
    # Pairs of a kind and an id, such as ("canvas", "102").
    keys: list[Key] = []
    # Their folder in submitted/, which is also their id in nbgrader's gradebook.
    folder: str = ""
    on_roster: bool = False
    # Ids seen in their notebooks, and those that the instructor accepted as theirs.
    typed: list[str] = []
    accepted: list[str] = []

    @property
    def id(self) -> str:
        """The id that they are likeliest to know as theirs."""
        return next(iter(self.ids_of(*OWN_KINDS)), self.folder or next(iter(self.ids), ""))

    @property
    def ids(self) -> list[str]:
        return self.ids_of(*OWN_KINDS, *INTERNAL_KINDS)

    def ids_of(self, *kinds: str) -> list[str]:
        return [value for wanted in kinds for kind, value in self.keys if kind == wanted]

    def own_ids(self) -> set[str]:
        """Every id that they could honestly type, in its one spelling."""
        mailboxes = [address.partition("@")[0] for address in self.ids_of("email", "login")]
        return set(map(one_spelling, [*self.ids_of(*OWN_KINDS), *mailboxes]))


def one_spelling(student_id: str) -> str:
    # Imported late because that package loads pandas, which plain assignments never need.
    from coursekit.problems.variants import normal_id

    return normal_id(student_id)


def without_zeros(student_id: str) -> str:
    """An id as it is after a spreadsheet has taken it for a number."""
    return student_id.lstrip("0") or "0" if student_id.isdecimal() else student_id


def words(text: str) -> list[str]:
    """
    >>> words("O'Neil, José")
    ['o', 'neil', 'jose']
    """
    letters = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
