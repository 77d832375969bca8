"""The links that need a row: those along which a configuration can repeat a name that it chose."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .table import Link

# Most AWS ids are made up by the API. These are an ARN or a URL, with the name inside.
AWS_IDS_WITH_THE_NAME = {
    "aws_ecs_cluster",
    "aws_ecs_service",
    "aws_s3_bucket_object",
    "aws_s3_object",
    "aws_secretsmanager_secret",
    "aws_sfn_activity",
    "aws_sqs_queue",
}


@dataclass(frozen=True)
class Catalog:
    # The argument that names an object of each type, and the attributes that echo it.
    names: dict[str, str]
    echoes: dict[str, list[str]]
    # The paths of the arguments that each type takes, and of those that it requires.
    arguments: dict[str, set[str]]
    required: dict[str, set[str]]

    def is_own_name(self, link: Link) -> bool:
        return not link.is_read and self.names.get(link.key) == link.argument


def rows(file: Path) -> Iterator[list[str]]:
    return (line.split("\t") for line in file.read_text().splitlines())


def read_catalog(data: Path) -> Catalog:
    catalog = Catalog({}, {}, {}, {})
    for type_name, name, echoes, _ in rows(data / "identities.tsv"):
        catalog.names[type_name] = name
        catalog.echoes[type_name] = echoes.split()
    for key, block, attributes in rows(data / "schemas.tsv"):
        for name, _, letters in (attribute.partition(":") for attribute in attributes.split()):
            source = letters[1]
            path = f"{block}.{name}" if block else name
            if source != "c":
                catalog.arguments.setdefault(key, set()).add(path)
            if source == "r":
                catalog.required.setdefault(key, set()).add(path)
    return catalog


def find(data: Path, catalog: Catalog) -> set[Link]:
    return {*_spelled(data, catalog), *_own_look_ups(catalog), *_in_documents(data, catalog)}


def _spelled(data: Path, catalog: Catalog) -> Iterator[Link]:
    for key, argument, targets in rows(data / "links.tsv"):
        for target, _, attribute in (entry.partition(".") for entry in targets.split()):
            holds_name = attribute in (catalog.names.get(target), *catalog.echoes.get(target, ()))
            is_made_up = target.startswith("aws_") and attribute == "id" and target not in AWS_IDS_WITH_THE_NAME
            if holds_name or not is_made_up:
                yield Link(key, argument, target)


def _own_look_ups(catalog: Catalog) -> Iterator[Link]:
    for key, arguments in catalog.arguments.items():
        mode, _, type_name = key.rpartition(".")
        name = catalog.names.get(type_name, "name")
        if mode == "data" and type_name in catalog.arguments and name in arguments:
            yield Link(key, name, type_name)


def _in_documents(data: Path, catalog: Catalog) -> Iterator[Link]:
    for document in tomllib.loads((data / "traits.toml").read_text())["checked_document"]:
        for key, arguments in catalog.arguments.items():
            if fnmatchcase(key, document["types"]) and document["argument"] in arguments:
                yield from (Link(key, document["argument"], target) for target in document["targets"])
