"""Keeps slow results between runs."""

import json
import logging
from collections.abc import Callable
from pathlib import Path

from .schemas import Json

log = logging.getLogger(__name__)


def cached(cache: Path, name: str, compute: Callable[[], Json]) -> Json:
    file = cache / f"{name}.json"
    if not file.exists():
        log.info("working out %s", name)
        file.write_text(json.dumps(compute()))
    return json.loads(file.read_text())
