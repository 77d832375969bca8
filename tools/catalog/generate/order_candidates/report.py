"""The candidates as rows, in a table for each cloud."""

from fnmatch import fnmatchcase

from ..schemas import provider_of
from .known import Pair
from .mining import Candidate

TABLES = {"aws": "aws", "awscc": "aws", "google": "google", "azurerm": "azurerm", "azuread": "azurerm"}
COLUMNS = [
    "dependent",
    "prerequisite",
    "known",
    "score",
    "tests",
    "modules",
    "unordered_tests",
    "unordered_modules",
    "through_wait",
    "tie",
    "tie_share",
    "comments",
    "examples",
]


def row(pair: Pair, candidate: Candidate, known: set[Pair]) -> list[object]:
    tie = candidate.tie()
    places = list(candidate.examples.values())
    return [
        *pair,
        "yes" if any(fnmatchcase(pair[0], a) and fnmatchcase(pair[1], b) for a, b in known) else "no",
        f"{candidate.score():.1f}",
        len(candidate.ordered.tests),
        len(candidate.ordered.modules),
        len(candidate.unordered.tests) if tie else "",
        len(candidate.unordered.modules) if tie else "",
        candidate.through_wait,
        "{} = {} ({})".format(*tie) if tie else "",
        f"{candidate.tie_share():.0%}",
        " | ".join(" ".join(comment.split())[:240] for comment, _ in candidate.comments.most_common(2)),
        " ".join(dict.fromkeys([places[0], places[-1]])),
    ]


def tables(candidates: dict[Pair, Candidate], known: set[Pair]) -> dict[str, list[list[object]]]:
    """The rows for each provider, best first. A pair seen once, with no tie, comment or wait, is left out."""
    rows: dict[str, list[list[object]]] = {name: [] for name in [*TABLES.values(), "other"]}
    for pair, candidate in sorted(candidates.items(), key=lambda item: (-item[1].score(), item[0])):
        seen = len(candidate.ordered.tests) + len(candidate.ordered.modules)
        if seen > 1 or candidate.ties or candidate.comments or candidate.through_wait:
            rows[TABLES.get(provider_of(pair[0]), "other")].append(row(pair, candidate, known))
    return rows
