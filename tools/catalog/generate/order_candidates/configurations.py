"""Finds the configurations in a repository, and what each block refers to.

It reads formatted code by its indentation. That is quick, and copes with the format verbs in a provider's tests.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..repositories import CONFIGURATION_FILES, Repository

HEADER = re.compile(r'(?:(resource|data) "(\w+)" "([^"]+)"|module "([^"]+)"|locals) *\{')
NESTED = re.compile(r'(?:dynamic "(\w+)"|(\w+)) *\{')
ARGUMENT = re.compile(r"(\w+) *=")
HEREDOC = re.compile(r"<<-?(\w+)$")
COMMENT = re.compile(r"(?:^|\s)(?:#|//)+(.*)")
ADDRESS = re.compile(r"(?<![\w.])((?:local|module|(?:data\.)?[a-z0-9]+_\w+)\.[\w-]+)")
GO_FUNCTION = re.compile(r"^func (?:\((?:\w+ )?\*?(\w+)\) )?(\w+)\(", re.MULTILINE)
GO_CALL = re.compile(r"(?:(\w+)\{\}\.|(\w+)\.)?\b(\w+)\(")
COMMENTED_CODE = re.compile(r"\w+ *=|[\w.]+\.[\w-]+,?$")
FENCE = re.compile(r"^```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass(eq=False)
class Block:
    type: str
    """A resource type, `data.` and a data source's type, `module` or `local`."""
    address: str
    place: str
    references: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of an argument's path and an address that it names."""
    depends_on: list[str] = field(default_factory=list)
    comment: str = ""
    """What stands above, in or beside `depends_on`."""


@dataclass
class Configuration:
    own: list[Block]
    borrowed: list[Block] = field(default_factory=list)
    """The blocks of the shared templates that a test builds on."""


def code_lines(source: str, first_line: int) -> Iterator[tuple[int, int | None, str, str]]:
    """Each line's number, indentation, code and comment. A line of a heredoc has no indentation."""
    heredoc_end = ""
    for number, line in enumerate(source.split("\n"), first_line):
        code = line.strip()
        if heredoc_end:
            heredoc_end = "" if code == heredoc_end else heredoc_end
            yield number, None, code, ""
            continue
        comment = ""
        if ("#" in code or "//" in code) and (match := COMMENT.search(code)):
            code, comment = code[: match.start()].rstrip(), match[1].strip()
        if "<<" in code and (match := HEREDOC.search(code)):
            heredoc_end = match[1]
        yield number, len(line) - len(line.lstrip()), code, comment


def blocks(source: str, path: str, first_line: int = 1) -> list[Block]:
    """The blocks of some Terraform text. Each local value is a block of its own."""
    found: list[Block] = []
    inside = in_locals = False
    nesting: list[tuple[int, str]] = []
    comments: list[str] = []
    argument, argument_indent = "", 0
    for number, indent, code, comment in code_lines(source, first_line):
        if comment and not COMMENTED_CODE.match(comment):
            comments.append(comment)
        if not code:
            continue
        if indent == 0 and not code.startswith("%"):
            header = HEADER.match(code)
            inside, in_locals = header is not None, code.startswith("locals")
            nesting, comments, argument = [], [], ""
            if header and not in_locals:
                type_name = {"resource": header[2], "data": f"data.{header[2]}"}.get(header[1], "module")
                found.append(Block(type_name, f"{type_name}.{header[3] or header[4]}", f"{path}:{number}"))
            continue
        if not inside:
            continue
        if indent and (not argument or indent <= argument_indent):
            nesting = [outer for outer in nesting if outer[0] < indent]
            if match := ARGUMENT.match(code):
                argument = ".".join([*(name for _, name in nesting if name != "content"), match[1]])
                argument_indent = indent
                if in_locals:
                    found.append(Block("local", f"local.{argument}", f"{path}:{number}"))
            elif match := NESTED.match(code):
                nesting.append((indent, match[1] or match[2]))
                argument = ""
        if argument == "depends_on":
            found[-1].depends_on += ADDRESS.findall(code)
            found[-1].comment = " ".join([found[-1].comment, *comments]).strip()
        elif argument and "." in code and found:
            found[-1].references.update((argument, address) for address in ADDRESS.findall(code))
        comments = []
    return found


def go_configurations(files: list[tuple[str, str]]) -> Iterator[Configuration]:
    """One for each function of a Go package that holds blocks, with those of the functions that it calls."""
    own: dict[tuple[str, str], list[Block]] = {}
    calls: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for path, source in files:
        starts = list(GO_FUNCTION.finditer(source))
        line, counted = 1, 0
        for start, end in zip(starts, [*(later.start() for later in starts[1:]), len(source)], strict=False):
            receiver, name = start[1] or "", start[2]
            if name.startswith("Test"):
                continue
            line, counted = line + source.count("\n", counted, start.start()), start.start()
            # The odd parts are raw strings, and the even ones are Go.
            parts = source[start.end() : end].split("`")
            if len(parts) == 1 and "Config" not in name and not receiver:
                continue
            own[receiver, name] = blocks("".join(only_strings(parts)), path, line) if len(parts) > 1 else []
            calls[receiver, name] = [
                (literal or (receiver if variable else ""), callee)
                for literal, variable, callee in GO_CALL.findall(" ".join(parts[::2]))
            ]
    for function, its_blocks in own.items():
        if its_blocks:
            reached = [function]
            for caller in reached:
                reached += [
                    callee for callee in dict.fromkeys(calls[caller]) if callee in own and callee not in reached
                ]
            yield Configuration(its_blocks, [block for callee in reached[1:] for block in own[callee]])


def only_strings(parts: list[str]) -> Iterator[str]:
    """Blanks the Go between raw strings, and keeps the line numbers."""
    for index, part in enumerate(parts):
        yield part if index % 2 else "\n" * part.count("\n")


def configurations(repository: Repository) -> Iterator[Configuration]:
    """Each folder of `.tf` files, each test configuration and each example in the documentation."""
    folders: defaultdict[str, list[Block]] = defaultdict(list)
    packages: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for path, source in repository.files(CONFIGURATION_FILES[repository.use]):
        if path.startswith("vendor/"):
            continue
        if path.endswith(".tf"):
            folders[posixpath.dirname(path)] += blocks(source, path)
        elif path.endswith(".go"):
            packages[posixpath.dirname(path)].append((path, source))
        else:
            for fence in FENCE.finditer(source):
                yield Configuration(blocks(fence[1], path, source.count("\n", 0, fence.start(1)) + 1))
    yield from map(Configuration, folders.values())
    for files in packages.values():
        yield from go_configurations(files)
