"""Telling whether people from a download or a roster are people whom the course knows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from coursekit.instructor.lms.person import OWN_KINDS, Person, one_spelling, without_zeros, words

# Nobody has two of these, so different values mean different people.
_ONE_EACH = ("canvas", "brightspace", "login", "id", "number", "email")

Links = dict[Person, list[Person]]


def match(
    newcomers: Sequence[Person], known: Sequence[Person], taken: Collection[Person] = ()
) -> tuple[Links, Links]:
    """Who each newcomer surely is, and who the others might be.

    A shared id is proof. A name, or an id typed in a notebook, counts only if it fits one
    person on each side, and a typed id never outweighs two names that differ. Those in `taken`
    are known to be someone else unless an id says so.
    """
    by_id = _links(newcomers, known, _proofs)
    sure = {
        new: [old for old in olds if _same_platform_id(new, old) or not _differ(new, old)]
        for new, olds in by_id.items()
    }
    sure = {new: olds for new, olds in sure.items() if olds}
    claimed = {old for olds in sure.values() for old in olds}.union(taken)
    rest = [new for new in newcomers if new not in sure]
    free = [old for old in known if old not in claimed]

    def plausible(features: Callable[[Person], Iterable[Hashable]]) -> Links:
        return {
            new: [old for old in olds if not _differ(new, old)]
            for new, olds in _links(rest, free, features).items()
        }

    by_name, by_hint = plausible(_name_forms), plausible(_hints)
    by_both = {new: [old for old in by_name[new] if old in by_hint[new]] for new in rest}
    by_hint_alone = {
        new: [old for old in by_hint[new] if not _names_conflict(new, old)]
        for new in rest
        if not by_name[new]
    }
    for links in (by_both, by_name, by_hint_alone):
        suitors = Counter(old for olds in links.values() for old in olds)
        for new, olds in links.items():
            is_only_pair = len(olds) == 1 and suitors[olds[0]] == 1
            is_open = is_only_pair and new not in sure and olds[0] not in claimed
            if is_open and (links is not by_name or not _may_be_namesakes(new, olds[0])):
                sure[new] = olds
                claimed.add(olds[0])
    maybe = {new: by_name[new] or by_hint[new] for new in rest}
    unsure = {new: [old for old in olds if old not in claimed] for new, olds in maybe.items()}
    return sure, {new: olds for new, olds in unsure.items() if olds and new not in sure}


def might_be(doubts: Links, person: Person) -> list[str]:
    """The folders of those who may be this person, whichever of the two was met first."""
    later = [new for new, olds in doubts.items() if person in olds]
    return [other.folder for other in dict.fromkeys([*doubts.get(person, []), *later])]


def rests_on_typed_id(new: Person, old: Person) -> bool:
    """Whether nothing joins the two but what a student typed."""

    def marks(person: Person) -> set[Hashable]:
        return {*_proofs(person), *_name_forms(person), *person.own_ids()}

    return marks(new).isdisjoint(marks(old))


def _links(
    newcomers: Sequence[Person],
    known: Sequence[Person],
    features: Callable[[Person], Iterable[Hashable]],
) -> Links:
    index = defaultdict(list)
    for old in known:
        for feature in features(old):
            index[feature].append(old)
    return {
        new: list(dict.fromkeys(old for each in features(new) for old in index.get(each, ())))
        for new in newcomers
    }


def _proofs(person: Person) -> list[tuple[str, str]]:
    return [("" if kind in OWN_KINDS else kind, one_spelling(value)) for kind, value in person.keys]


def _hints(person: Person) -> set[str]:
    ids = {*person.own_ids(), *map(one_spelling, person.typed), *person.ids_of("canvas")}
    return set(map(without_zeros, ids))


def _name_forms(person: Person) -> set[str]:
    """The same for "Baker, Bob", "Bob Baker" and Canvas's "bakerbob". An id that has lost its
    zeros, or that is a file's name, is as good as a name."""
    parts = words(person.name)
    forms = {"".join(parts[turn:] + parts[:turn]) for turn in range(len(parts))}
    ids = [*person.ids_of(*OWN_KINDS), *([person.name] if _is_nameless(person) else [])]
    return forms | {f"={without_zeros(one_spelling(each))}" for each in ids if each}


def _is_nameless(person: Person) -> bool:
    """A file or folder may be called anything."""
    return not person.name or all(kind in ("file", "folder") for kind, _ in person.keys)


def _names_conflict(one: Person, other: Person) -> bool:
    """For names that are not the same. A file may be called "final", but Jon_Smith is not Jane."""
    if not (_is_nameless(one) or _is_nameless(other)):
        return True
    ours, theirs = set(words(one.name)), set(words(other.name))
    return bool(ours & theirs and ours - theirs and theirs - ours)


def _same_platform_id(one: Person, other: Person) -> bool:
    return any(key in other.keys for key in one.keys if key[0] in ("canvas", "brightspace"))


def _differ(one: Person, other: Person) -> bool:
    """Whether an id of the same kind tells them apart, and no other such id joins them."""
    verdicts = []
    for kind in _ONE_EACH:
        ours, theirs = (
            {without_zeros(one_spelling(value)) for value in person.ids_of(kind)}
            for person in (one, other)
        )
        if ours and theirs:
            verdicts.append(ours.isdisjoint(theirs))
    return bool(verdicts) and all(verdicts)


def _may_be_namesakes(new: Person, old: Person) -> bool:
    """Without a roster, nothing says that only one student has this name."""
    return bool(new.typed and old.typed) and not old.on_roster
