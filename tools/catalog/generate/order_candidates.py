"""Lists the pairs of types that public code orders with `depends_on`, as candidates for hidden orders.

A row is a lead to look into. An order still needs a source that shows the failure.
"""

import argparse
import csv
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from . import repositories
from .configurations import Block, configurations
from .known_orders import Pair, known_pairs
from .order_graph import WAITS, Graph, Tie
from .repositories import Repository
from .schemas import provider_of

SOURCES = Path(__file__).parent.parent / "order_sources.tsv"
ORDERS = Path(__file__).parents[3] / "src/catalog/orders/data"
TABLES = {"aws": "aws", "awscc": "aws", "google": "google", "azurerm": "azurerm", "azuread": "azurerm"}
# These have no remote API, or one type for every API, so their type says nothing about an order.
NO_API = {"module", "local", "random", "time", "null", "terraform", "tls", "archive", "template", "external", "azapi"}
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


@dataclass(frozen=True)
class Sample:
    repository: Repository
    graph: Graph


@dataclass
class Witnesses:
    """A provider counts once for each configuration, and a module repository counts once."""

    tests: set[Graph] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)

    def add(self, sample: Sample) -> None:
        if sample.repository.use == "provider":
            self.tests.add(sample.graph)
        else:
            self.modules.add(sample.repository.name)

    def weight(self) -> float:
        """Tests are copied from each other, so many of them say little more than a few."""
        return math.log2(1 + len(self.tests)) + 1.5 * math.log2(1 + len(self.modules))


@dataclass
class Candidate:
    ordered: Witnesses = field(default_factory=Witnesses)
    unordered: Witnesses = field(default_factory=Witnesses)
    occurrences: int = 0
    through_wait: int = 0
    ties: Counter[Tie] = field(default_factory=Counter)
    comments: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    """One place for each file."""

    def tie(self) -> Tie | None:
        """The most common tie. Among equals, the one with the shortest paths."""
        return min(self.ties, key=lambda tie: (-self.ties[tie], len(tie[0] + tie[1]), tie), default=None)

    def tie_share(self) -> float:
        return max(self.ties.values(), default=0) / self.occurrences

    def score(self) -> float:
        """Higher for a pair that is often ordered, seldom left unordered, tied, and explained or waited for."""
        ordered = self.ordered.weight()
        consistency = ordered / (ordered + self.unordered.weight())
        deliberate = 1.5 if self.comments or self.through_wait else 1
        return ordered * consistency * (0.4 + 0.6 * self.tie_share()) * deliberate


def is_noise(dependent: Block, prerequisite: Block) -> bool:
    """A lookup waits for what it reads, which is no fact about an API."""
    return any(
        block.type.startswith("data.") or block.type in WAITS or provider_of(block.type) in NO_API
        for block in (dependent, prerequisite)
    )


def mine(samples: list[Sample]) -> dict[Pair, Candidate]:
    candidates: defaultdict[Pair, Candidate] = defaultdict(Candidate)
    for sample in samples:
        for dependent in sample.graph.own:
            for prerequisite, wait in sample.graph.added_orders(dependent):
                if is_noise(dependent, prerequisite):
                    continue
                candidate = candidates[dependent.type, prerequisite.type]
                candidate.ordered.add(sample)
                candidate.occurrences += 1
                candidate.through_wait += wait is not None
                candidate.ties.update(sample.graph.ties(dependent, prerequisite))
                candidate.comments.update(block.comment for block in (dependent, wait) if block and block.comment)
                place = f"{sample.repository.name}:{dependent.place}"
                candidate.examples.setdefault(place.rpartition(":")[0], place)
    count_unordered(samples, candidates)
    return dict(candidates)


def count_unordered(samples: list[Sample], candidates: dict[Pair, Candidate]) -> None:
    """Counts where two blocks have their pair's most common tie, and neither waits for the other."""
    ties = {pair: tie for pair, candidate in candidates.items() if (tie := candidate.tie())}
    for sample in samples:
        graph = sample.graph
        for dependent in graph.blocks.values():
            # Two borrowed blocks are counted with the template that holds them.
            for prerequisite in graph.blocks.values() if dependent in graph.own else graph.own:
                pair = dependent.type, prerequisite.type
                if pair not in ties or not graph.unordered(dependent, prerequisite):
                    continue
                if ties[pair] in graph.ties(dependent, prerequisite):
                    candidates[pair].unordered.add(sample)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", required=True, help="the path of a clone, with {owner} and {name} in it")
    parser.add_argument("--out", required=True, type=Path, help="the folder for the tables")
    parser.add_argument("--orders", default=ORDERS, type=Path, help="the folder of the orders that count as known")
    options = parser.parse_args()

    known = known_pairs(options.orders)
    samples = [
        Sample(repository, Graph(configuration))
        for repository in repositories.read(options.clones, SOURCES)
        for configuration in configurations(repository)
        if configuration.own
    ]
    for use, count in Counter(sample.repository.use for sample in samples).items():
        names = {sample.repository.name for sample in samples if sample.repository.use == use}
        print(f"{use}: {count} configurations in {len(names)} repositories")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, rows in tables(mine(samples), known).items():
        with (options.out / f"{name}.tsv").open("w", newline="") as file:
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows([COLUMNS, *rows])
        unknown = sum(cells[COLUMNS.index("known")] == "no" for cells in rows)
        print(f"{name}: {len(rows)} pairs, of which {unknown} have no order")


if __name__ == "__main__":
    main()
