"""Generates src/catalog/data/ from provider binaries and public repositories. See docs/catalog.md."""

import argparse
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from . import (
    changes,
    command_line,
    corrections,
    evidence,
    identities,
    links,
    outlines,
    probe,
    provider_facts,
    repositories,
    schemas,
    survey,
    tables,
    wiring,
)
from .cache import cached
from .experiments import Observations
from .schemas import Schemas

PROVIDERS = ("aws", "azurerm", "google", "helm", "kubernetes", "local", "null", "random", "time", "tls")


def ask_providers(plugins: Path, cache: Path) -> tuple[Schemas, dict[str, Observations]]:
    binaries = [max(plugins.glob(f"*/hashicorp/{name}/*/*/terraform-provider-*")) for name in PROVIDERS]
    versions = "+".join(binary.name.rpartition("_")[2] for binary in binaries)
    dump = cached(cache, f"schemas-{versions}", partial(schemas.dump, plugins, dict.fromkeys(PROVIDERS, ">= 0")))
    types = schemas.read(dump)
    observations: dict[str, Observations] = {}
    for name, binary in zip(PROVIDERS, binaries, strict=True):
        block = dump["provider_schemas"][f"registry.terraform.io/hashicorp/{name}"]["provider"]["block"]
        managed = [schema for schema in types.values() if schema.provider == name and schema.is_managed]
        observations |= survey.survey(binary, block, managed, cache)
        probe.record(cached(cache, binary.name, partial(probe.ask, name, binary, block, types)), types)
    return types, observations


def fill_in_replacement(types: Schemas, documented: dict[str, list[str]]) -> None:
    """The documentation speaks for the types that the provider would not plan."""
    for key, arguments in documented.items():
        if key in types and not any(attribute.forces_replacement for _, attribute in types[key].walk()):
            for attribute in filter(None, map(types[key].get, arguments)):
                attribute.forces_replacement = attribute.is_argument and not attribute.is_block


def write(name: str, rows: Iterable[tuple[str, ...]]) -> None:
    tables.write(tables.DATA / name, rows, lambda provider: provider not in outlines.PROVIDERS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m generate", description=__doc__)
    options = command_line.parse(parser)
    sources = repositories.read(options.clones)
    by_name = repositories.by_short_name(sources)

    types, observations = ask_providers(options.plugins.resolve(), options.cache)
    write("changes.tsv", changes.rows(types, observations))
    fill_in_replacement(types, provider_facts.azure_replacing(by_name["terraform-provider-azurerm"]))
    corrections.correct_schemas(types)
    write("schemas.tsv", schemas.rows(types))

    wired = [source for source in sources if source.use in repositories.CONFIGURATION_FILES]
    counts = [cached(options.cache, source.commit, partial(wiring.count, source)) for source in wired]
    types |= evidence.sketch_missing_types(counts, types)
    uses = evidence.add_up(counts, types)
    id_formats = provider_facts.google_id_formats(by_name["terraform-provider-google-beta"])
    id_arguments = provider_facts.aws_ids_by_crossplane(by_name["provider-upjet-aws"])
    id_arguments |= provider_facts.aws_ids_by_source(by_name["terraform-provider-aws-index"])
    names = identities.infer(types, uses, id_formats, id_arguments)
    corrections.correct_identities(names, types)
    write("identities.tsv", identities.rows(names))

    linked = links.infer(types, names, uses)
    corrections.correct_links(linked, names, types)
    write("links.tsv", links.rows(linked))


if __name__ == "__main__":
    main()
