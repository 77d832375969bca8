"""The judgements in `tools/catalog/checks/`, whose format docs/evidence.md describes."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .table import ANY_TARGET, JUDGED, Check, Checks, Link

VERDICTS = ("refused", "accepted", "unknown")
KEYS = {*VERDICTS, "why", "seconds", "source"}


@dataclass(frozen=True)
class Judgement:
    label: str
    verdict: str
    pattern: str
    # Without it, a retry that the source shows is kept.
    seconds: int | None


def parse(text: str) -> Iterator[Judgement]:
    for label, group in tomllib.loads(text).items():
        if "why" not in group or group.keys() - KEYS:
            raise ValueError(f"[{label}] needs `why`, and takes only {sorted(KEYS)}")
        for verdict in VERDICTS:
            for pattern in group.get(verdict, ()):
                yield Judgement(label, verdict, pattern, group.get("seconds"))


def expand(pattern: str) -> list[str]:
    """`a_{b,c}` stands for `a_b` and `a_c`."""
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [text for choice in braces[1].split(",") for text in expand(before + choice.strip() + after)]


class Matcher:
    def __init__(self, links: set[Link]) -> None:
        self.by_key: dict[str, list[Link]] = defaultdict(list)
        for link in links:
            self.by_key[link.key].append(link)

    def links(self, pattern: str) -> Iterator[Link]:
        for text in expand(pattern):
            words = text.split()
            if len(words) not in (2, 3):
                return  # It matches nothing, which `merge` reports.
            key, argument, target = [*words, ANY_TARGET][:3]
            keys = [known for known in self.by_key if fnmatchcase(known, key)] if "*" in key else [key]
            for link in (link for known in keys for link in self.by_key.get(known, ())):
                if fnmatchcase(link.argument, argument) and fnmatchcase(link.target, target):
                    yield link


def merge(derived: Checks, judgements: list[Judgement], links: set[Link]) -> Checks:
    """A later judgement overrides an earlier one. One that agrees with the source leaves the derived row."""
    checks, matcher = dict(derived), Matcher(links)
    unmatched = []
    for judgement in judgements:
        matched = list(matcher.links(judgement.pattern))
        if not matched:
            unmatched.append(f"[{judgement.label}] {judgement.pattern}")
        for link in matched:
            if judgement.verdict == "unknown":
                checks.pop(link, None)
            elif judgement.verdict == "accepted":
                checks[link] = Check(False, 0, JUDGED + judgement.label)
            elif link in derived and judgement.seconds is None:
                checks[link] = derived[link]
            else:
                checks[link] = Check(True, judgement.seconds or 0, JUDGED + judgement.label)
    if unmatched:
        raise ValueError("these patterns match no link:\n" + "\n".join(unmatched))
    return checks
