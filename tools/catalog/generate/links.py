"""Which arguments name an existing object of which type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from .evidence import Evidence, Target, Uses, family, words
from .identities import Identities
from .schemas import Schema, Schemas, Source

# These take any text, so a name in them need not exist.
FREE_TEXT = re.compile(
    r"(.*_)?(description|comment|prefix|title|label|tag|value|text|content|data|body|note|subject|header|path|pattern)s?"
    r"|display_name|friendly_name|metric_name|secret_string|statement_id|sid|id|command|args|password"
)
# Attributes that the cloud makes from the name, so that an argument may spell them out.
ADDRESSES = re.compile(r"arn|id|name|self_link|email|member|url")
FILLER = {"name", "id", "arn", "identifier", "resource", "self", "link"}
# The blocks in which an argument must be seen with other values only, before that counts against a link.
ENOUGH_BLOCKS = 8

Links = dict[tuple[str, str], set[Target]]
"""By type and argument."""


def stems(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.split(r"[._]", name)} - FILLER


def leaf(path: str) -> str:
    return path.rpartition(".")[2]


class Linker:
    """Works on families of types."""

    def __init__(self, schemas: Schemas, identities: Identities, evidence: Evidence) -> None:
        self.evidence = evidence
        self.schemas = {family(key): schema for key, schema in schemas.items()}
        self.identities = {family(key): identity for key, identity in identities.items()}
        self.by_ending: dict[tuple[str, str], list[str]] = defaultdict(list)
        for key in self.identities:
            for start in range(len(parts := words(key))):
                self.by_ending[self.schemas[key].provider, "_".join(parts[start:])].append(key)

    def own_name(self, key: str) -> str | None:
        return self.identities[key].name if key in self.identities else None

    def resolve(self, target: Target, hops: int = 2) -> Iterator[Target]:
        """What reading an attribute names: a virtual network's `resource_group_name` names the group."""
        key, attribute = target
        identity, read = self.identities.get(key), self.schemas[key].get(attribute)
        if identity and attribute in (identity.name, *identity.echoes):
            yield key, identity.name
        elif identity and ADDRESSES.fullmatch(attribute) and (attribute == "id" or not (read and read.is_argument)):
            yield target
        elif hops and (uses := self.evidence[key].get(attribute)) and uses.blocks:
            yield from self.resolve(uses.blocks.most_common(1)[0][0], hops - 1)

    def may_link(self, key: str, argument: str) -> bool:
        return argument != self.own_name(key) and not FREE_TEXT.fullmatch(leaf(argument))

    def observed(self, key: str, argument: str, uses: Uses) -> set[Target]:
        """The targets that public code gives an argument, less those that look like borrowed text."""
        blocks: Counter[Target] = Counter()
        for written, count in uses.blocks.items():
            blocks.update(dict.fromkeys(self.resolve(written), count))
        found = set()
        for target, count in blocks.items():
            is_name = target[1] == self.own_name(target[0])
            says_so = stems(argument) & stems("_".join(words(target[0])))
            is_child = key.rpartition(".")[2].startswith(target[0])
            is_usual = count / (blocks.total() + uses.other_values) >= 0.25
            is_marginal = count / blocks.total() < 0.02
            if not is_name or (says_so and not is_marginal) or (is_usual and (is_child or count >= 2)):
                found.add(target)
        return {target for target in found if self.schemas[target[0]].provider == self.provider_for(key)}

    def provider_for(self, key: str) -> str:
        provider = self.schemas[key].provider
        return "kubernetes" if provider == "helm" else provider

    def vocabulary(self, observed: Links) -> dict[tuple[str, str], Target]:
        """Argument names that mean one type wherever a provider uses them, such as `log_group_name`."""
        users: dict[tuple[str, str], dict[Target, set[str]]] = defaultdict(lambda: defaultdict(set))
        for (key, argument), targets in observed.items():
            for target in (t for t in targets if t[1] == self.own_name(t[0])):
                users[self.schemas[key].provider, leaf(argument)][target].add(words(key)[0])
        vocabulary = {}
        for (provider, name), by_target in users.items():
            target, services = max(by_target.items(), key=lambda item: len(item[1]))
            is_agreed = len(services) >= max(3, 0.8 * sum(map(len, by_target.values())))
            if is_agreed and stems(name) & set(words(target[0])):
                vocabulary[provider, name] = target
        return vocabulary

    def spelled(self, key: str, argument: str) -> set[Target]:
        """The type that an argument spells out: wholly, or by its ending within the same service."""
        stem, _, suffix = leaf(argument).removesuffix("s").rpartition("_")
        if suffix not in ("name", "id", "identifier"):
            stem, suffix = leaf(argument), ""
        if leaf(argument) == "name":
            stem, suffix = leaf(argument.rpartition(".")[0]), "name"
        ranked = defaultdict(list)
        for target in self.by_ending.get((self.provider_for(key), stem), ()):
            rest = words(target)[: -len(stem.split("_"))]
            name = self.identities[target].name
            is_whole, is_parent = not rest and "_" in stem, words(key)[: len(words(target))] == words(target)
            is_sibling = bool(rest) and words(key)[: len(rest)] == rest and suffix != ""
            if target != key and (suffix != "id" or name.endswith("_id")) and (is_whole or is_parent or is_sibling):
                ranked[len(rest)].append((target, name))
        return set(ranked[max(ranked)]) if ranked else set()

    def looked_up(self, key: str, schema: Schema) -> Iterator[tuple[str, Target]]:
        """A data source or an ephemeral resource that finds an object by name."""
        managed = key.rpartition(".")[2]
        if managed != key and (name := self.own_name(managed)):
            arguments = (a for a in (name, "name") if (found := schema.get(a)) and found.is_argument)
            if argument := next(arguments, None):
                yield argument, (managed, name)

    def link(self) -> Links:
        links: Links = defaultdict(set)
        for key, arguments in list(self.evidence.items()):
            for argument, uses in list(arguments.items()):
                if self.may_link(key, argument):
                    links[key, argument] = self.observed(key, argument, uses)
        vocabulary = self.vocabulary(links)
        for key, schema in self.schemas.items():
            for argument, target in self.looked_up(key, schema):
                links[key, argument].add(target)
            for argument, attribute in schema.walk():
                if not (attribute.holds_text and attribute.is_argument and self.may_link(key, argument)):
                    continue
                uses = self.evidence[key].get(argument, Uses())
                is_denied = not uses.blocks and uses.other_values >= ENOUGH_BLOCKS
                is_guessable = attribute.source is not Source.OPTIONAL_COMPUTED and argument.count(".") < 4
                if is_guessable and not is_denied and not links.get((key, argument)):
                    word = vocabulary.get((schema.provider, leaf(argument)))
                    links[key, argument] = self.spelled(key, argument) or ({word} if word and word[0] != key else set())
        return links

    def with_names(self, argument: str, targets: set[Target]) -> set[Target]:
        """Google takes an object's bare name wherever it takes its path."""
        paths = (key for key, attribute in targets if key.startswith("google_") and attribute in ("id", "self_link"))
        return targets | {(key, self.identities[key].name) for key in paths if not argument.endswith("_link")}


def infer(schemas: Schemas, identities: Identities, evidence: Evidence) -> Links:
    linker = Linker(schemas, identities, evidence)
    members = defaultdict(list)
    for key in schemas:
        members[family(key)].append(key)
    return {
        (key, argument): {
            (twin, attribute) for target, attribute in linker.with_names(argument, targets) for twin in members[target]
        }
        for (group, argument), targets in linker.link().items()
        for key in members[group]
        if targets and (found := schemas[key].get(argument)) and found.is_argument
    }


def rows(links: Links) -> Iterator[tuple[str, ...]]:
    for (key, argument), targets in links.items():
        if targets:
            yield key, argument, " ".join(sorted(map(".".join, targets)))
