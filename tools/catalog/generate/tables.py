"""Writes the tables, a few providers at a time."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from .schemas import provider_of

log = logging.getLogger(__name__)

DATA = Path(__file__).parents[3] / "src/catalog/data"


def write(table: Path, rows: Iterable[tuple[str, ...]], is_replaced: Callable[[str], bool]) -> None:
    """Puts `rows` in place of those of some providers. The others' rows stay as they are."""
    old = table.read_text().splitlines(keepends=True)
    kept = [line for line in old if not is_replaced(provider_of(line.partition("\t")[0]))]
    lines = sorted(kept + ["\t".join(row) + "\n" for row in rows])
    table.write_text("".join(lines), newline="\n")
    log.info("%s: %d lines", table.name, len(lines))
