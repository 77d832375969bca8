"""Reads a provider's types and their wiring from its binary, its documentation and public modules."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from .. import links, schemas, wiring
from ..cache import cached
from ..evidence import META_ARGUMENTS
from ..repositories import Repository, locate
from ..schemas import UNKNOWN_TYPE, Fields, Json, Schema, Schemas
from ..wiring import Counts
from . import manuals, releases


@dataclass(frozen=True)
class Places:
    plugins: Path
    clones: str
    cache: Path

    def repository(self, name: str, revision: str, use: str) -> Repository:
        return locate(self.clones, name, revision, use)

    def keep(self, kind: str, repository: Repository, compute: partial[Json]) -> Json:
        return cached(self.cache, f"{kind}-{repository.name.replace('/', '+')}-{repository.commit}", compute)


def read_binary(provider: str, version: str, places: Places) -> Schemas:
    dump = partial(schemas.dump, places.plugins, {provider: version})
    found = schemas.read(cached(places.cache, f"schemas-{provider}-{version}", dump))
    return {key: schema for key, schema in found.items() if schema.provider == provider}


def read_provider(provider: str, settings: Json, places: Places) -> tuple[Schemas, list[Counts]]:
    tagged = [places.repository(settings["repository"], tag, "provider") for tag in settings["releases"]]
    modules = [places.repository(name, commit, "modules") for name, commit in settings.get("modules", {}).items()]
    counts = [places.keep("wiring", source, partial(wiring.count, source)) for source in tagged + modules]

    documented = releases.merge(manuals.read(provider, release) for release in tagged)
    exact = read_binary(provider, settings["binary"], places) if "binary" in settings else {}
    # Prose is a poor witness where the provider itself has spoken.
    for key in documented.keys() & exact.keys():
        documented[key].fields = without_prose_about(documented[key], exact[key])
    wanted = settings.get("types", ["*"])
    merged = releases.merge([exact, documented])
    types = {key: s for key, s in merged.items() if any(fnmatchcase(key, pattern) for pattern in wanted)}

    for key, path, _ in (triple.split(" ", 2) for counted in counts for triple in counted):
        top_level = path.partition(".")[0]
        if key in types and key not in exact and top_level not in (*META_ARGUMENTS, "lifecycle", "provisioner", "id"):
            known = types[key].fields.get(top_level)
            is_prose = all(attribute.type == UNKNOWN_TYPE for attribute in types[key].fields.values())
            if is_prose or (known and known.type == UNKNOWN_TYPE):
                releases.add_arguments_in_use(types[key], path)

    planned = {name for r in tagged for name in places.keep("planned", r, partial(releases.names_set_at_plan, r))}
    for schema in types.values():
        for path, attribute in schema.walk():
            attribute.known_at_plan = not attribute.is_argument and links.leaf(path) in planned
    return {key: schema for key, schema in types.items() if schema.fields}, counts


def without_prose_about(documented: Schema, exact: Schema) -> Fields:
    nested = {links.leaf(path) for path, _ in exact.walk()}
    return {name: a for name, a in documented.fields.items() if a.type != UNKNOWN_TYPE or name not in nested}
