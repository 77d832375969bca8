"""Asks each provider what forces replacement, and which computed attributes it knows at plan."""

import logging
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgpack

from .plugin import UNKNOWN, Plan, Plugin, PluginCrashError, refusing_proxy
from .schemas import MAX_DEPTH, Attribute, Json, Schema, Schemas, Source, read_block

log = logging.getLogger(__name__)

# The other providers plan without being configured.
SETTINGS: dict[str, dict[str, Json]] = {
    "aws": {
        "region": "us-east-1",
        "access_key": "none",
        "secret_key": "none",
        "max_retries": 1,
        "skip_credentials_validation": True,
        "skip_metadata_api_check": "true",
        "skip_requesting_account_id": True,
    },
    "google": {"project": "example", "region": "us-central1", "zone": "us-central1-a", "access_token": "none"},
}
PRIMITIVES = {"string": "example", "number": 1, "bool": False, "dynamic": None}

Answers = dict[str, dict[str, list[str]]]
"""For each type, the paths that are `replacing`, `known` at plan, and `computed` though declared as blocks."""


def sample(constraint: Json) -> Json:
    if isinstance(constraint, str):
        return PRIMITIVES[constraint]
    kind, inner = constraint
    if kind == "object":
        return {name: sample(field) for name, field in inner.items()}
    return {"key": sample(inner)} if kind == "map" else [sample(inner)]


def contain(attribute: Attribute, value: Json) -> Json:
    """A block's value, holding one element or none."""
    if attribute.shape == "o":
        return value
    if attribute.shape == "m":
        return {} if value is None else {"key": value}
    return [] if value is None else [value]


def build(fields: dict[str, Attribute], given: Collection[str], unknown: Collection[str], prefix: str = "") -> Json:
    """A value that sets the required arguments and those `given`."""
    value = {}
    for name, attribute in fields.items():
        path = prefix + name
        is_set = attribute.source is Source.REQUIRED or path in given
        if attribute.is_block:
            value[name] = contain(attribute, build(attribute.fields, given, unknown, path + ".") if is_set else None)
        elif path in unknown:
            value[name] = UNKNOWN
        else:
            value[name] = sample(attribute.type) if is_set else None
    return value


def arguments(fields: dict[str, Attribute], prefix: str = "") -> Iterator[str]:
    for name, attribute in fields.items():
        if not attribute.is_block and attribute.is_argument and prefix + name != "id":
            yield prefix + name
        elif attribute.is_block and name != "timeouts" and prefix.count(".") + 1 < MAX_DEPTH:
            yield from arguments(attribute.fields, f"{prefix}{name}.")


def with_ancestors(paths: Collection[str]) -> set[str]:
    return {path.rsplit(".", up)[0] for path in paths for up in range(path.count(".") + 1)}


def plan_update(plugin: Plugin, schema: Schema, given: Collection[str], unknown: Collection[str]) -> Plan | None:
    given = with_ancestors(given)
    identifier = {"id": "example"} if "id" in schema.fields else {}
    config = build(schema.fields, given, unknown)
    return plugin.plan(schema.key, build(schema.fields, given, ()) | identifier, config | identifier, config)


def replacing_arguments(plugin: Plugin, schema: Schema) -> Iterator[str]:
    """One plan with all arguments unknown names the suspects; each is then tried alone."""
    suspects = list(arguments(schema.fields))
    with suppress(PluginCrashError):
        if plan := plan_update(plugin, schema, suspects, set(suspects)):
            suspects = [path for path in suspects if with_ancestors([path]) & plan.replaced_by]
    for path in suspects:
        plan = plan_update(plugin, schema, [path], [path])
        if not plan or not (blamed := with_ancestors([path]) & plan.replaced_by):
            continue
        # A block may be blamed for a default that the made-up state lacks, and not for this argument.
        if path in blamed or ((still := plan_update(plugin, schema, [path], ())) and not blamed & still.replaced_by):
            yield path


def planned(fields: dict[str, Attribute], value: Json, prefix: str = "") -> Iterator[tuple[str, Attribute, bool]]:
    """Each attribute of a planned value, and whether it is known."""
    for name, attribute in fields.items():
        inner = value.get(name)
        is_known = not isinstance(inner, msgpack.ExtType)
        yield prefix + name, attribute, is_known
        if is_known and inner and attribute.fields and attribute.shape != "m":
            element = inner if attribute.shape == "o" else inner[0]
            if not isinstance(element, msgpack.ExtType):
                yield from planned(attribute.fields, element, f"{prefix}{name}.")


def plan_create(plugin: Plugin, schema: Schema) -> dict[str, list[str]]:
    # Attributes that are known at plan are mostly made from these, which the schema may call optional.
    names = [name for name in arguments(schema.fields) if name in ("name", "domain_name", "tags")]
    config = build(schema.fields, names, ())
    plan = plugin.plan(schema.key, None, config, config)
    found = [item for item in planned(schema.fields, plan.values) if item[0] not in names] if plan else []
    computed = (Source.COMPUTED, Source.OPTIONAL_COMPUTED)
    return {
        "known": [path for path, attribute, is_known in found if is_known and attribute.source in computed],
        "computed": [path for path, attribute, is_known in found if not is_known and attribute.is_block],
    }


def ask_provider(plugin: Plugin, schemas: list[Schema]) -> Answers:
    answers: Answers = {}
    for schema in schemas:
        answer = answers[schema.key] = {"replacing": [], "known": [], "computed": []}
        try:
            answer |= plan_create(plugin, schema)
        except PluginCrashError:
            log.info("%s cannot plan a create", schema.key)
        try:
            answer["replacing"].extend(replacing_arguments(plugin, schema))
        except PluginCrashError:
            log.info("%s cannot plan an update", schema.key)
    return answers


def ask(provider: str, binary: Path, provider_block: Json, schemas: Schemas) -> Answers:
    config = build(read_block(provider_block), (), ()) | SETTINGS[provider] if provider in SETTINGS else None
    with refusing_proxy() as proxy, closing(Plugin(binary, config, proxy)) as plugin:
        return ask_provider(plugin, [s for s in schemas.values() if s.provider == provider and s.is_managed])


def record(answers: Answers, schemas: Schemas) -> None:
    for key, answer in answers.items():
        for path, attribute in schemas[key].walk() if any(answer.values()) else ():
            attribute.forces_replacement = path in answer["replacing"]
            attribute.known_at_plan = path in answer["known"]
            if path in answer["computed"]:
                attribute.source = Source.OPTIONAL_COMPUTED
