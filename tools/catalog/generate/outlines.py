"""Generates the rows of the providers in outlines/, which are read and never asked for a plan. See docs/catalog.md."""

import argparse
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from . import command_line, corrections, evidence, identities, links, manuals, releases, schemas, tables, wiring
from .cache import cached
from .evidence import META_ARGUMENTS, Evidence, words
from .identities import Identities, Identity, is_text_argument
from .links import Links
from .repositories import Repository, locate
from .schemas import UNKNOWN_TYPE, Fields, Json, Schema, Schemas
from .wiring import Counts

FOLDER = Path(__file__).parent.parent / "outlines"
PROVIDERS = sorted(file.stem for file in FOLDER.glob("*.toml"))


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


def infer_identities(types: Schemas, uses: Evidence) -> Identities:
    found = {}
    for key, schema in types.items():
        parts = words(key)
        names = ["name", *("_".join([*parts[start:], "name"]) for start in range(len(parts)))]
        names = [a for a in names if is_text_argument(schema, a) and not identities.points_elsewhere(schema, a, uses)]
        if schema.is_managed and names:
            found[key] = Identity(names[0])
    return found


def spelled_out(types: Schemas, names: Identities) -> Iterator[tuple[str, str, str]]:
    """The links that the product assumes for a provider that it does not know."""
    for key, schema in types.items():
        for argument, attribute in schema.fields.items():
            target = f"{schema.provider}_{argument.removesuffix('_name').removeprefix('default_')}"
            if target in names and target != key and attribute.is_argument and attribute.holds_text:
                yield key, argument, target


def infer_links(types: Schemas, names: Identities, uses: Evidence) -> Links:
    """An id that the service hands out cannot be repeated by hand, so only links to names are kept."""
    found: Links = {
        place: {(target, attribute) for target, attribute in targets if attribute == names[target].name}
        for place, targets in links.infer(types, names, uses).items()
    }
    for key, argument, target in spelled_out(types, names):
        found.setdefault((key, argument), set()).add((target, names[target].name))
    return found


def pruned(fields: Fields, linked: set[str], prefix: str = "") -> Fields:
    """Nested blocks make up most of a schema. Those that lead to a link are kept, and the first level of arguments."""
    kept = {}
    for name, attribute in fields.items():
        path = f"{prefix}{name}."
        is_kept = (not prefix and attribute.is_argument) or any(link.startswith(path) for link in linked)
        kept[name] = replace(attribute, fields=pruned(attribute.fields, linked, path) if is_kept else {})
    return kept


def outline(provider: str, places: Places) -> tuple[Schemas, Identities, Links]:
    settings = tomllib.loads((FOLDER / f"{provider}.toml").read_text())
    types, counts = read_provider(provider, settings, places)
    uses = evidence.add_up(counts, types)
    names = infer_identities(types, uses)
    corrections.correct_identities(names, types, settings)
    for key, identity in names.items():
        usual = [a for a in settings.get("scope", []) if is_text_argument(types[key], a) and a != identity.name]
        identity.scope = sorted({*identity.scope, *usual})
    linked = infer_links(types, names, uses)
    corrections.correct_links(linked, names, types, settings)
    for key, schema in types.items():
        arguments = {argument for (user, argument), targets in linked.items() if user == key and targets}
        schema.fields = pruned(schema.fields, arguments)
    return types, names, linked


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m generate.outlines", description=__doc__)
    parser.add_argument("providers", nargs="*", metavar="PROVIDER", help="by default, all of them")
    options = command_line.parse(parser)
    if unknown := set(options.providers) - set(PROVIDERS):
        parser.error(f"outlines/ has no file for {', '.join(sorted(unknown))}")
    places = Places(options.plugins.resolve(), options.clones, options.cache)

    chosen = options.providers or PROVIDERS
    types: Schemas = {}
    names: Identities = {}
    linked: Links = {}
    for provider in chosen:
        its_types, its_names, its_links = outline(provider, places)
        types |= its_types
        names |= its_names
        linked |= its_links
    tables.write(tables.DATA / "schemas.tsv", schemas.rows(types), chosen.__contains__)
    tables.write(tables.DATA / "identities.tsv", identities.rows(names), chosen.__contains__)
    tables.write(tables.DATA / "links.tsv", links.rows(linked), chosen.__contains__)


if __name__ == "__main__":
    main()
