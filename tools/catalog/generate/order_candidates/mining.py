"""Counts how often each pair of types is ordered with `depends_on`, and how often it is not."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..repositories import Repository
from ..schemas import provider_of
from .configurations import Block
from .graph import WAITS, Graph, Tie
from .known import Pair

# These have no remote API, or one type for every API, so their type says nothing about an order.
NO_API = {"module", "local", "random", "time", "null", "terraform", "tls", "archive", "template", "external", "azapi"}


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
