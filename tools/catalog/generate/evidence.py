"""The wiring of all repositories, added up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from .schemas import Attribute, Schema, Schemas, Source, provider_of
from .wiring import Counts

TWIN_SUFFIX = re.compile(r"(?<=^kubernetes_)(.*)_v\d\w*$")
IAM_SUFFIX = re.compile(r"(?<=^google_)(.*_iam)_(member|binding|policy|audit_config)$")
META_ARGUMENTS = ("count", "depends_on", "for_each", "provider")

Target = tuple[str, str]
"""A type and one of its attributes."""


def family(key: str) -> str:
    """One name for the types that take the same arguments to mean the same things."""
    mode, dot, name = key.rpartition(".")
    name = IAM_SUFFIX.sub(r"\1", TWIN_SUFFIX.sub(r"\1", name))
    return mode + dot + re.sub(r"^aws_alb(?=_|$)", "aws_lb", name)


def words(name: str) -> list[str]:
    """The words of a type, without its mode, provider and version."""
    return [word for word in name.rpartition(".")[2].split("_")[1:] if not re.fullmatch(r"v\d\w*", word)]


@dataclass
class Uses:
    """How one argument of one family of types is set."""

    blocks: Counter[Target] = field(default_factory=Counter)
    repositories: Counter[Target] = field(default_factory=Counter)
    other_values: int = 0

    def share(self, targets: Iterable[Target]) -> float:
        return sum(self.blocks[target] for target in targets) / max(1, self.blocks.total() + self.other_values)


Evidence = dict[str, dict[str, Uses]]
"""By family, then by argument. Targets are families too."""


def sketch_missing_types(repositories: Iterable[Counts], schemas: Schemas) -> Schemas:
    """Rough schemas, from their use, of the types that only google-beta or an older provider has."""
    arguments: dict[str, set[str]] = defaultdict(set)
    for counts in repositories:
        for triple in counts:
            key, argument, _ = triple.split(" ", 2)
            if key not in schemas and "." not in argument and argument not in META_ARGUMENTS:
                arguments[key].add(argument)
    sketches = {}
    for key, names in arguments.items():
        provider = provider_of(key)
        if provider in ("aws", "azurerm", "google"):
            fields = {name: Attribute(Source.OPTIONAL, "string") for name in names}
            sketches[key] = Schema(key, provider, fields | {"id": Attribute(Source.COMPUTED, "string")})
    return sketches


def add_up(repositories: Iterable[Counts], schemas: Schemas) -> Evidence:
    evidence: Evidence = defaultdict(lambda: defaultdict(Uses))
    for counts in repositories:
        for triple, blocks in counts.items():
            key, argument, target = triple.split(" ", 2)
            target_type, _, attribute = target.partition(".")
            if key not in schemas or not ((found := schemas[key].get(argument)) and found.holds_text):
                continue
            uses = evidence[family(key)][argument]
            if target_type in schemas and schemas[target_type].get(attribute):
                uses.blocks[family(target_type), attribute] += blocks
                uses.repositories[family(target_type), attribute] += 1
            else:
                uses.other_values += blocks
    return evidence
