"""Just enough reading of formatted Go: a package's functions, a call's arguments, and where a value comes from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..repositories import Repository

FUNCTION = re.compile(r"^func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)(?:[^\n]*\}$|.*?^\}$)", re.MULTILINE | re.DOTALL)
TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|`[^`]*`|//[^\n]*|[][(){},]')
ASSIGNMENT = re.compile(r"^\s*(?:(?:\} else )?if |var )?(\w+(?:, \w+)*) :?= ((?:[^\n]*[(,]\n)*[^\n]*)", re.MULTILINE)
READ_ARGUMENT = re.compile(r'\bd\.Get(?:Ok)?\("(\w+)"\)')


@dataclass
class Package:
    files: list[str] = field(default_factory=list)
    # A method is listed as `Type.Name`.
    functions: dict[str, str] = field(default_factory=dict)

    def add(self, text: str) -> None:
        self.files.append(text)
        for match in FUNCTION.finditer(text):
            self.functions[f"{match[1]}.{match[2]}" if match[1] else match[2]] = match[0]

    def operation(self, constructor: str, name: str) -> str:
        """The function that a resource's constructor gives as its `Create` or `Read`."""
        given = re.search(rf"\b{name}(?:Context|WithoutTimeout)?: +(\w+)", self.functions.get(constructor, ""))
        return self.functions.get(given[1], "") if given else ""

    def with_helpers(self, function: str) -> list[str]:
        """A function, and those of the package that it calls."""
        called = dict.fromkeys(re.findall(r"(?<![.\w])(\w+)\(", function.partition("\n")[2]))
        return [function, *(self.functions[name] for name in called if name in self.functions)]


def packages(repository: Repository, paths: str) -> dict[str, Package]:
    """The first group of the pattern `paths` is the package's name."""
    pattern = re.compile(paths)
    found: dict[str, Package] = defaultdict(Package)
    for path, text in repository.files(pattern):
        found[pattern.findall(path)[0]].add(text)
    return found


def calls(text: str, callee: str) -> Iterator[tuple[str, list[str]]]:
    """Each call of what the pattern `callee` matches, with its arguments."""
    for call in re.finditer(rf"({callee})\(", text):
        arguments, start, depth = [], call.end(), 0
        for token in TOKEN.finditer(text, start):
            if depth == 0 and token[0] in (",", ")"):
                arguments.append(text[start : token.start()].strip())
                start = token.end()
            depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
            if depth < 0:
                break
        yield call[1], arguments


def origins(
    function: str, expression: str, read: Callable[[str], set[str]], is_plain: Callable[[str], bool]
) -> set[str]:
    """The arguments that reach an expression through the assignments that `is_plain` allows.

    `read` gives the arguments that a piece of code reads itself.
    """
    assigned = defaultdict(list)
    for names, value in ASSIGNMENT.findall(function):
        if is_plain(value):
            for name in set(names.split(", ")) - {"err", "ok", "_"}:
                assigned[name].append(value)
    found, waiting = set(), [expression]
    while waiting:
        code = waiting.pop()
        found |= read(code)
        for name in re.findall(r'(?<![.\w"])\w+', re.sub(r'"[^"]*"', "", code)):
            waiting += assigned.pop(name, [])
    return found
