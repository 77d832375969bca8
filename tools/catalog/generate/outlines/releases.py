"""Makes one schema of those of several releases. It says only what they agree on."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..go import snake_case
from ..repositories import Repository
from ..schemas import DISPUTED_TYPE, UNKNOWN_TYPE, Attribute, Fields, Schema, Schemas, Source

SOURCE_FILE = re.compile(r"^(?!vendor/).*(?<!_test)\.go$")
NAME = r'(?:"(\w+)"|consts\.Field(\w+))'
# The ways in which the two plugin libraries give a computed attribute its value during a plan.
PLANNED = (
    re.compile(rf"SetNew\({NAME}"),
    re.compile(rf"Plan\.SetAttribute\(ctx, path\.Root\({NAME}"),
    re.compile(
        rf"^\s+{NAME}: +&?schema\.\w+Attribute\{{\n(?:(?!.*Attribute\{{).*\n){{0,12}}?\s+Default:", re.MULTILINE
    ),
)


def merge_attribute(newer: Attribute, older: Attribute) -> Attribute:
    shapes = {newer.shape, older.shape}
    agree = len(shapes) == 1 or shapes == {"l", "s"}
    source = newer.source if newer.source is older.source else Source.OPTIONAL
    if Source.OPTIONAL_COMPUTED in (newer.source, older.source):
        source = Source.OPTIONAL_COMPUTED
    if newer.type == UNKNOWN_TYPE or older.type == UNKNOWN_TYPE:
        constraint = older.type if newer.type == UNKNOWN_TYPE else newer.type
    else:
        constraint = newer.type if agree else DISPUTED_TYPE
    return Attribute(source, constraint, fields=merge_fields(newer.fields, older.fields))


def merge_fields(newer: Fields, older: Fields) -> Fields:
    return older | {name: merge_attribute(a, older[name]) if name in older else a for name, a in newer.items()}


def merge(newest_first: Iterable[Schemas]) -> Schemas:
    merged: Schemas = {}
    for schemas in newest_first:
        for key, older in schemas.items():
            merged[key] = (
                replace(older, fields=merge_fields(merged[key].fields, older.fields)) if key in merged else older
            )
    return merged


def names_set_at_plan(repository: Repository) -> list[str]:
    """The attributes to which any type of the provider gives a value while it plans."""
    found = (
        quoted or snake_case(constant)
        for _, source in repository.files(SOURCE_FILE)
        for pattern, hint in zip(PLANNED, ("SetNew(", "Plan.SetAttribute(", "Attribute{"), strict=True)
        if hint in source
        for quoted, constant in pattern.findall(source)
    )
    return sorted(set(found) - {"id"})


def add_arguments_in_use(schema: Schema, path: str) -> None:
    """Code sets what prose forgot, or described as computed."""
    fields = schema.fields
    for name in path.split("."):
        attribute = fields.setdefault(name, Attribute(Source.OPTIONAL, UNKNOWN_TYPE))
        if not attribute.is_argument:
            attribute.source = Source.OPTIONAL
        fields = attribute.fields
