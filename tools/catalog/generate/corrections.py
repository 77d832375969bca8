"""Merges `corrections.toml` into what was generated."""

import logging
import tomllib
from collections.abc import Iterator
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from .identities import Identities, Identity
from .links import Links
from .schemas import Attribute, Json, Schemas

log = logging.getLogger(__name__)

T = TypeVar("T")

CORRECTIONS = tomllib.loads((Path(__file__).parent.parent / "corrections.toml").read_text())


def checked(entry: str, matches: list[T]) -> list[T]:
    if not matches:
        log.warning("nothing matches the correction `%s`", entry)
    return matches


def attributes(schemas: Schemas, types: str, paths: str) -> Iterator[tuple[str, str, Attribute]]:
    for key in matching(schemas, types):
        for path in matching(dict(schemas[key].walk()), paths) if "*" in paths else [paths]:
            if attribute := schemas[key].get(path):
                yield key, path, attribute


def correct_schemas(schemas: Schemas) -> None:
    for flag in ("forces_replacement", "known_at_plan"):
        for entry in CORRECTIONS[flag]:
            types, *paths = entry.split()
            for path in paths:
                for _, _, attribute in checked(entry, list(attributes(schemas, types, path))):
                    setattr(attribute, flag, True)


def correct_identities(identities: Identities, schemas: Schemas, corrections: Json = CORRECTIONS) -> None:
    for types in corrections.get("unnamed", []):
        for key in checked(types, matching(identities, types)):
            del identities[key]
    for types, changes in corrections.get("identities", {}).items():
        for key in checked(types, matching(schemas, types)):
            identities[key] = Identity(**(vars(identities[key]) if key in identities else {}) | changes)


def correct_links(links: Links, identities: Identities, schemas: Schemas, corrections: Json = CORRECTIONS) -> None:
    for entry in corrections.get("not_links", []):
        types, arguments, targets = entry.split()
        matches = [
            (found, target)
            for (key, argument), found in links.items()
            if fnmatchcase(key, types) and fnmatchcase(argument, arguments)
            for target in found
            if fnmatchcase(".".join(target), targets)
        ]
        for found, target in checked(entry, matches):
            found.remove(target)
    for entry in corrections.get("links", []):
        types, arguments, *targets = entry.split()
        parts = (target.partition(".") for target in targets)
        named = {(target, attribute or identities[target].name) for target, _, attribute in parts}
        for key, path, attribute in checked(entry, list(attributes(schemas, types, arguments))):
            if attribute.is_argument and attribute.holds_text and (key, path) not in named:
                links.setdefault((key, path), set()).update(named)
