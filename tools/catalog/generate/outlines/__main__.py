"""Generates the rows of the providers in outlines/. See docs/catalog.md."""

import argparse
import tomllib
from dataclasses import replace

from .. import command_line, corrections, evidence, identities, links, schemas, tables
from ..identities import Identities, is_text_argument
from ..links import Links
from ..schemas import Fields, Schemas
from . import FOLDER, PROVIDERS
from .inference import infer_identities, infer_links
from .sources import Places, read_provider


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
