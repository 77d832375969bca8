"""Which argument names an object, what echoes that name, and within what it is unique."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .evidence import Evidence, Target, Uses, family, words
from .provider_facts import PLACEHOLDER
from .schemas import UNKNOWN_TYPE, Schema, Schemas, Source

CLOUDS = ("aws", "azurerm", "google", "helm", "kubernetes")
NEVER_NAMES = ("project", "location", "region", "zone", "parent", "organization", "billing_account", "display_name")
SCOPES = {
    "aws": ["region"],
    "azurerm": ["resource_group_name"],
    "google": ["project", "location", "region", "zone"],
    "helm": ["namespace"],
    "kubernetes": ["metadata.namespace"],
}


@dataclass
class Identity:
    name: str
    echoes: list[str] = field(default_factory=list)
    scope: list[str] = field(default_factory=list)


Identities = dict[str, Identity]


def points_elsewhere(schema: Schema, argument: str, evidence: Evidence) -> bool:
    """Whether an argument holds its owner's name, as `bucket` does in a bucket's policy."""
    uses = evidence[family(schema.key)].get(argument, Uses())
    others = [target for target in uses.blocks if target[0] != family(schema.key)]
    if argument == "name":
        others = [target for target in others if schema.key.startswith(target[0] + "_")]
    return uses.share(others) > 0.5


def candidates(schema: Schema, id_format: list[str], read: Counter[Target]) -> Iterator[str]:
    """Arguments that might be the name, the likeliest first."""
    parts = words(schema.key)
    endings = ["_".join(parts[start:]) for start in range(len(parts))]
    yield "metadata.name"
    if schema.provider == "google":
        yield from (f"{ending}_id" for ending in endings)
    yield "name"
    yield from (f"{ending}_{word}" for word in ("name", "identifier", "id") for ending in endings)
    yield "identifier"
    yield from id_format[-1:]
    # Failing a convention, the argument that other blocks read to speak of this one.
    named = [a for a in schema.fields if a.endswith(("_name", "_identifier")) or a in ("bucket", "domain")]
    yield from sorted((a for a in named if read[family(schema.key), a]), key=lambda a: -read[family(schema.key), a])


def is_text_argument(schema: Schema, path: str) -> bool:
    attribute = schema.get(path)
    return attribute is not None and attribute.is_argument and attribute.type in ("string", UNKNOWN_TYPE)


def parents(schema: Schema, evidence: Evidence) -> list[str]:
    """Arguments that fix the object under another."""

    def is_parent(target: Target) -> bool:
        # Azure's types rarely share a word with their parents: a subnet is in a virtual network.
        return target[1] != "location" and (schema.provider == "azurerm" or words(target[0])[0] in words(schema.key))

    return [
        name
        for name, attribute in schema.fields.items()
        if attribute.source is Source.REQUIRED
        and attribute.forces_replacement
        and (uses := evidence[family(schema.key)].get(name))
        and uses.share(filter(is_parent, uses.blocks)) > 0.5
    ]


def infer(schemas: Schemas, evidence: Evidence, id_formats: dict[str, str], id_arguments: dict[str, str]) -> Identities:
    read: Counter[Target] = Counter()
    for arguments in evidence.values():
        for uses in arguments.values():
            read.update(uses.blocks)
    identities = {}
    for key, schema in schemas.items():
        if not schema.is_managed or schema.provider not in CLOUDS or family(key).endswith("_iam"):
            continue
        id_format = id_formats.get(key, "")
        in_id = ["location"] * ("/locations/" in id_format) + PLACEHOLDER.findall(id_format)
        in_id = [a for a in in_id if is_text_argument(schema, a)]
        names = (a for a in candidates(schema, in_id, read) if is_text_argument(schema, a) and a not in NEVER_NAMES)
        if not (name := next((a for a in names if not points_elsewhere(schema, a, evidence)), None)):
            continue
        is_echoed = id_format == "{{" + name + "}}" or id_arguments.get(key) == name
        scope = in_id or [a for a in SCOPES[schema.provider] if is_text_argument(schema, a)] + parents(schema, evidence)
        identities[key] = Identity(name, ["id"] * (is_echoed and "id" in schema.fields), sorted(set(scope) - {name}))
    return identities


def rows(identities: Identities) -> Iterator[tuple[str, ...]]:
    for key, identity in identities.items():
        yield key, identity.name, " ".join(identity.echoes), " ".join(identity.scope)
