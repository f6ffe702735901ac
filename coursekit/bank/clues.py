"""Questions that describe a method and ask for its name."""

from collections.abc import Mapping, Sequence

from coursekit.problems import Givens, Label, Rng


def a_clue(clues: Mapping[str, Sequence[str]], rng: Rng) -> Givens:
    """Every name is equally likely, however many clues it has."""
    name = str(rng.choice(list(clues)))
    return {"clue": str(rng.choice(clues[name])), "_name": name}


def name_it(kind: str, answer: str, accounts: Mapping[str, str]) -> Label:
    """A wrong name is met with an account of what that name means."""
    return Label(
        kind,
        ask=f"Which {kind} is it?",
        options=list(accounts),
        answer=answer,
        steps=[accounts[answer]],
        mistakes={
            f"{account} That does not fit the description.": name
            for name, account in accounts.items()
            if name != answer
        },
    )
