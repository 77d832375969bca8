"""The rows of `checks.tsv`, and their form on disk."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ..schemas import provider_of

ANY_TARGET = "*"
# Evidence that starts so comes from a curated file. The rest comes from a provider's source.
JUDGED = "judged:"


class Link(NamedTuple):
    key: str
    argument: str
    target: str

    @property
    def is_read(self) -> bool:
        return "." in self.key

    @property
    def type_name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def provider(self) -> str:
        return provider_of(self.key)


@dataclass(frozen=True)
class Check:
    is_refused: bool
    seconds: int
    evidence: str


Checks = dict[Link, Check]


def refused(evidence: str, seconds: int = 0) -> Check:
    return Check(True, seconds, evidence)


def render(checks: Checks, links: set[Link]) -> str:
    """An argument gets one row for all of its targets if they all have the same check."""
    by_argument: dict[tuple[str, str], dict[str, Check | None]] = defaultdict(dict)
    for link in links:
        by_argument[link.key, link.argument][link.target] = checks.get(link)
    lines = []
    for (key, argument), by_target in by_argument.items():
        if len(set(by_target.values())) == 1:
            by_target = {ANY_TARGET: by_target.popitem()[1]}
        for target, check in by_target.items():
            if check:
                verdict = "refused" if check.is_refused else "accepted"
                lines.append(f"{key}\t{argument}\t{target}\t{verdict}\t{check.seconds}\t{check.evidence}\n")
    return "".join(sorted(lines))


def parse(text: str, links: set[Link]) -> Checks:
    """What a rendered table says of each of the links."""
    rows = {}
    for line in text.splitlines():
        key, argument, target, verdict, seconds, evidence = line.split("\t")
        rows[Link(key, argument, target)] = Check(verdict == "refused", int(seconds), evidence)
    found = {link: rows.get(link) or rows.get(link._replace(target=ANY_TARGET)) for link in links}
    return {link: check for link, check in found.items() if check}
