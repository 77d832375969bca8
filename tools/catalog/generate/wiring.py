"""Counts how public code sets each argument: to another block's attribute, or to something else."""

import re
from collections import Counter
from collections.abc import Iterator

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from .repositories import CONFIGURATION_FILES, Repository

PARSER = Parser(Language(tree_sitter_hcl.language()))
BLOCK = re.compile(r'^(resource|data|ephemeral) "(\w+)" "[^"\n]+" (\{\r?\n.*?^\})', re.MULTILINE | re.DOTALL)
GO_VERB = re.compile(r"%(\{\w+\}|(\[\d+\])?[sdqtvf])")
INDEX = r"(?:\[[^\]]*\]|\.\d+|\.\*)"
REFERENCE = re.compile(rf"(?:data\.)?([a-z0-9]+_\w+)\.[\w-]+{INDEX}?((?:\.[a-z]\w*{INDEX}?)+)")
TRANSPARENT = re.compile(r'"\$\{([^{}]*)\}"|(?:one|try|element|toset|coalesce)\((.*)\)|\[(.*)\]', re.DOTALL)

Counts = Counter[str]
"""Distinct blocks by `type argument target_type.attribute`. The target is `-` for a value that names no block."""


def text(node: Node) -> str:
    return (node.text or b"").decode()


def targets(expression: str) -> Iterator[str]:
    """The attributes whose value the expression, or an element of it, may be."""
    expression = expression.strip()
    if match := REFERENCE.fullmatch(expression):
        yield match[1] + re.sub(INDEX, "", match[2])
    elif match := TRANSPARENT.fullmatch(expression):
        for part in (match[1] or match[2] or match[3] or "").split(","):
            yield from targets(part)
    elif " ? " in expression and not expression.startswith('"'):
        for branch in expression.partition(" ? ")[2].split(" : "):
            yield from targets(branch)


def assignments(body: Node, prefix: str) -> Iterator[tuple[str, str]]:
    for node in body.named_children:
        parts = node.named_children
        if node.type == "attribute":
            yield prefix + text(parts[0]), text(parts[-1])
        elif node.type == "block":
            name = text(parts[1]).strip('"') if text(parts[0]) == "dynamic" else text(parts[0])
            inner = prefix if name == "content" else f"{prefix}{name}."
            for child in parts:
                yield from assignments(child, inner) if child.type == "body" else ()


def count(repository: Repository) -> Counts:
    blocks = {
        (type_name if kind == "resource" else f"{kind}.{type_name}", body)
        for _, source in repository.files(CONFIGURATION_FILES[repository.use])
        for kind, type_name, body in BLOCK.findall(source)
    }
    counts: Counts = Counter()
    for key, body in blocks:
        source = GO_VERB.sub("x", body[1:-1])
        for root in PARSER.parse(source.encode()).root_node.named_children:
            counts.update(
                {f"{key} {path} {t}" for path, value in assignments(root, "") for t in [*targets(value)] or "-"}
            )
    return counts
