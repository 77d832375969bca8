"""Reads which pairs of types the built-in orders cover."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TOKEN = re.compile(r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|.''', re.DOTALL)

Pair = tuple[str, str]
"""The dependent's type and the prerequisite's."""


def on_one_line(document: str) -> str:
    """Joins the lines of each inline table and drops its last comma, as `tomllib` reads only TOML 1.0."""
    tokens: list[str] = []
    depth = 0
    for token in TOKEN.findall(document):
        if token == "{":
            depth += 1
        elif token.startswith("#") or (token == "\n" and depth):
            continue
        elif token == "}":
            depth -= 1
            while tokens[-1] in (" ", ","):
                tokens.pop()
        tokens.append(token)
    return "".join(tokens)


def known_pairs(folder: Path) -> set[Pair]:
    """The pairs of type patterns that the built-in orders cover."""
    pairs = set()
    for file in folder.glob("*.toml"):
        document = tomllib.loads(on_one_line(file.read_text()))
        orders = document.get("order", [])
        # Google's APIs are a single order with a table of types.
        if isinstance(orders, dict):
            pairs.add(("google_*", "google_project_service"))
            continue
        for own in orders:
            order = document.get("family", {}).get(own.get("family"), {}) | own
            pairs |= {(a, b) for a in types(order, "dependent") for b in types(order, "prerequisite")}
    return pairs


def types(order: dict[str, Any], side: str) -> Iterator[str]:
    """The types on one side of an order, with its family's blanks filled in."""
    for name in listed(order.get(side, [])):
        names = [name]
        for blank, values in order.get("with", {}).items():
            if f"{{{blank}}}" in name:
                names = [partial.replace(f"{{{blank}}}", value) for partial in names for value in listed(values)]
        yield from names


def listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
