"""Provider schemas, as `terraform providers schema -json` prints them."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

Json = Any

MAX_DEPTH = 4
MODES = {"resource_schemas": "", "data_source_schemas": "data.", "ephemeral_resource_schemas": "ephemeral."}
SHAPES = {"list": "l", "tuple": "l", "set": "s", "map": "m", "object": "o", "single": "o", "group": "o"}
# What stands for a type constraint where the documentation tells none, and where releases disagree.
UNKNOWN_TYPE = "unknown"
DISPUTED_TYPE = "disputed"


class Source(Enum):
    REQUIRED = "r"
    OPTIONAL = "o"
    OPTIONAL_COMPUTED = "d"
    COMPUTED = "c"


@dataclass
class Attribute:
    """An attribute or a nested block."""

    source: Source
    type: Json
    """Its type constraint in cty's JSON form."""
    is_block: bool = False
    fields: dict[str, "Attribute"] = field(default_factory=dict)
    forces_replacement: bool = False
    known_at_plan: bool = False
    at_most_one: bool = False
    is_write_only: bool = False

    @property
    def shape(self) -> str:
        if self.type in (UNKNOWN_TYPE, DISPUTED_TYPE):
            return "?"
        if isinstance(self.type, str):
            return "a" if self.type == "dynamic" else "p"
        return SHAPES[self.type[0]]

    @property
    def is_argument(self) -> bool:
        return self.source is not Source.COMPUTED

    @property
    def is_computed(self) -> bool:
        return self.source in (Source.COMPUTED, Source.OPTIONAL_COMPUTED)

    @property
    def holds_text(self) -> bool:
        return self.type in ("string", ["list", "string"], ["set", "string"]) or (self.shape == "?" and not self.fields)


Fields = dict[str, Attribute]


@dataclass
class Schema:
    """One type. The key of a data source starts with `data.`, that of an ephemeral resource with `ephemeral.`."""

    key: str
    provider: str
    fields: Fields

    @property
    def is_managed(self) -> bool:
        return "." not in self.key

    def get(self, path: str) -> Attribute | None:
        found, fields = None, self.fields
        for name in path.split("."):
            if (found := fields.get(name)) is None:
                return None
            fields = found.fields
        return found

    def walk(self) -> Iterator[tuple[str, Attribute]]:
        return walk(self.fields, "")


Schemas = dict[str, Schema]


def provider_of(key: str) -> str:
    return key.rpartition(".")[2].partition("_")[0]


def walk(fields: Fields, prefix: str) -> Iterator[tuple[str, Attribute]]:
    for name, attribute in sorted(fields.items()):
        yield prefix + name, attribute
        yield from walk(attribute.fields, f"{prefix}{name}.")


def object_type(fields: Fields) -> Json:
    return ["object", {name: attribute.type for name, attribute in fields.items()}]


def nest(mode: str, fields: Fields) -> Json:
    return [mode, object_type(fields)] if mode in ("list", "set", "map") else object_type(fields)


def fields_of_type(constraint: Json, source: Source) -> Fields:
    if isinstance(constraint, str) or constraint[0] == "tuple":
        return {}
    if constraint[0] != "object":
        return fields_of_type(constraint[1], source)
    return {
        name: Attribute(source, inner, fields=fields_of_type(inner, source)) for name, inner in constraint[1].items()
    }


def read_attribute(raw: Json) -> Attribute:
    if raw.get("computed"):
        source = Source.OPTIONAL_COMPUTED if raw.get("optional") else Source.COMPUTED
    else:
        source = Source.REQUIRED if raw.get("required") else Source.OPTIONAL
    if nested := raw.get("nested_type"):
        fields = read_block(nested)
        return Attribute(source, nest(nested["nesting_mode"], fields), fields=fields)
    # A plain object type says nothing of its fields, so they are taken to be like their parent.
    inherited = Source.OPTIONAL if source is Source.REQUIRED else source
    fields = fields_of_type(raw["type"], inherited)
    return Attribute(source, raw["type"], fields=fields, is_write_only=raw.get("write_only", False))


def read_block(raw: Json) -> Fields:
    fields = {name: read_attribute(attribute) for name, attribute in raw.get("attributes", {}).items()}
    for name, block in raw.get("block_types", {}).items():
        inner = read_block(block["block"])
        source = Source.REQUIRED if block.get("min_items") else Source.OPTIONAL
        fields[name] = Attribute(source, nest(block["nesting_mode"], inner), is_block=True, fields=inner)
        fields[name].at_most_one = block.get("max_items") == 1
    return fields


def dump(plugins: Path, versions: dict[str, str]) -> Json:
    """conda-forge installs every provider under `hashicorp/`."""
    required = {name: {"source": f"hashicorp/{name}", "version": version} for name, version in versions.items()}
    configuration = {"terraform": {"required_providers": required}, "resource": {"terraform_data": {"built_in": {}}}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf.json").write_text(json.dumps(configuration))
        terraform = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.PIPE)
        terraform(["terraform", "init", f"-plugin-dir={plugins}"])
        return json.loads(terraform(["terraform", "providers", "schema", "-json"]).stdout)


def read(dump: Json) -> Schemas:
    return {
        prefix + name: Schema(prefix + name, address.rpartition("/")[2], read_block(schema["block"]))
        for address, provider in dump["provider_schemas"].items()
        for section, prefix in MODES.items()
        for name, schema in provider.get(section, {}).items()
    }


def describe(fields: Fields) -> str:
    return " ".join(
        f"{name}:{a.shape}{a.source.value}{'!' * a.forces_replacement}{'=' * a.known_at_plan}"
        for name, a in sorted(fields.items())
    )


def rows(schemas: Schemas) -> Iterator[tuple[str, ...]]:
    """One row for each type, and one for each of its nested blocks and objects."""
    for key, schema in schemas.items():
        yield key, "", describe(schema.fields)
        for path, attribute in schema.walk():
            if attribute.fields and path.count(".") + 1 < MAX_DEPTH and path != "timeouts":
                yield key, path, describe(attribute.fields)
