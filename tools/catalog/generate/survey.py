"""Runs the experiments on every type of a provider, and keeps what they showed."""

import json
import logging
import time
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path

from . import azure
from .experiments import Laboratory, Observations
from .plugin import Plugin, refusing_proxy
from .probe import SETTINGS, build
from .schemas import Json, Schema, read_block

log = logging.getLogger(__name__)

CURATED = tomllib.loads((Path(__file__).parent.parent / "changes.toml").read_text())


def entries(section: str, key: str) -> list[Json]:
    """What a section of `changes.toml` says of one type."""
    return [entry for types, entry in CURATED[section].items() if any(fnmatchcase(key, t) for t in types.split())]


def curated(section: str, key: str) -> dict[str, Json]:
    return {path: value for table in entries(section, key) for path, value in table.items()}


@contextmanager
def started(provider: str, binary: Path, provider_block: Json) -> Iterator[Plugin]:
    with ExitStack() as stack:
        settings, trusted = SETTINGS.get(provider), None
        if provider == "azurerm":
            settings, trusted = stack.enter_context(azure.stand_in())
        elif provider == "helm":
            settings = {}
        config = None if settings is None else build(read_block(provider_block), ["features"], ()) | settings
        yield stack.enter_context(closing(Plugin(binary, config, stack.enter_context(refusing_proxy()), trusted)))


def survey(binary: Path, provider_block: Json, types: list[Schema], cache: Path) -> dict[str, Observations]:
    """A type is asked about again only when `changes.toml` sets up its experiments differently."""
    folder = cache / f"changes-{binary.name}"
    folder.mkdir(exist_ok=True)
    found = {}
    with ExitStack() as stack:
        plugin = None
        for schema in types:
            setup = [curated(section, schema.key) for section in ("values", "base")]
            file = folder / f"{schema.key}.json"
            if not file.exists() or json.loads(file.read_text())["setup"] != setup:
                plugin = plugin or stack.enter_context(started(schema.provider, binary, provider_block))
                start = time.monotonic()
                seen = Laboratory(plugin, schema, *setup).observe()
                log.debug("%s took %.1f s %s", schema.key, time.monotonic() - start, seen.refusal[:200])
                file.write_text(json.dumps({"setup": setup, "seen": asdict(seen)}, default=lambda _: None))
            found[schema.key] = Observations(**json.loads(file.read_text())["seen"])
    return found
