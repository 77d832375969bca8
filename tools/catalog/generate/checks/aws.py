"""What aws's source shows: the arguments in an object's id, the errors that a create retries, and failing reads."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .. import go
from ..repositories import Repository
from .candidates import Catalog
from .table import Check, Checks, Link, refused

UNITS = {"time.Second": 1, "time.Minute": 60, "time.Hour": 3600}
# What the plugin SDK allows a create that sets no timeout.
DEFAULT_TIMEOUT = 1200
CREATE_TIMEOUT = "d.Timeout(schema.TimeoutCreate)"
RETRY = r"(?:tfresource\.Retry\w*|retry\.RetryContext)(?:\[[^\n(]*\])?"
# A helper that retries is given the request as `f`.
WRITES = re.compile(r"[cC]onn\.(?!Describe|Get|List|Head|Delete)[A-Z]\w+\(|\bf\(|^f$")
ERROR_TEST = r"(?:tfawserr\.Err\w+|errs\.(?:IsA\w*|Contains|MessageContains))(?:\[[^\n(]*\])?"
FAILS_IF_MISSING = re.compile(
    r"SingularDataSourceFindError|\b[fF]ind\w+\(|conn\.(?:Get|Describe)\w+\(|not found|[Nn]o \w.* found"
)
CONSTANT = re.compile(r'^\s*(?:const |var )?(\w+) +:?= ("[^"\n]*"|[\w.*+ ]+?) *(?://.*)?$', re.MULTILINE)
DOCUMENTS = ("policy", "assume_role_policy")
NOT_FOUND = re.compile(r"not ?found|no ?such|not exist|nonexistent", re.IGNORECASE)
# A service says of a missing role what it says of one that has yet to spread: that it cannot assume it.
ABOUT_A_ROLE = re.compile(r"assum|role|trust", re.IGNORECASE)
ABOUT_A_PRINCIPAL = re.compile(r"principal|Malformed\w*Policy", re.IGNORECASE)


@dataclass(frozen=True)
class Retry:
    # Each is an error's code, with the text that its message must have.
    errors: list[str]
    seconds: int


@dataclass(frozen=True)
class Operation:
    """A resource's create, or a data source's read."""

    code: str
    in_id: set[str]
    retries: list[Retry]


def derive(repository: Repository, links: set[Link], catalog: Catalog) -> Checks:
    operations = dict(read_operations(repository))
    # The index lists the load balancer's types under their older names only.
    operations |= {key.replace("aws_alb", "aws_lb"): found for key, found in operations.items() if "aws_alb" in key}
    arguments = Counter((link.key, link.target) for link in links)
    checks = {}
    for link in links:
        is_only = arguments[link.key, link.target] == 1
        if link.key in operations and (found := check(link, is_only, operations[link.key], catalog)):
            checks[link] = found
    return checks


def check(link: Link, is_only: bool, operation: Operation, catalog: Catalog) -> Check | None:
    """`is_only` says that no other argument of the type names such a target."""
    if link.is_read:
        # A data source that lists objects has no resource of its name, and its arguments may be mere filters.
        fails = link.type_name in catalog.arguments and FAILS_IF_MISSING.search(operation.code)
        return refused("read") if fails else None
    # Only an object of its own service can be a parent. A name from another is often kept as text.
    is_parent = (
        link.argument in operation.in_id
        and link.argument in catalog.required.get(link.key, ())
        and link.key.split("_")[1] == link.target.split("_")[1]
        and link.key != link.target
    )
    waits = [retry.seconds for retry in operation.retries if any(is_about(e, link, is_parent) for e in retry.errors)]
    # An error tells the target's type, but not which of several arguments named it.
    if waits and (is_only or is_parent or link.target.endswith(f"_{link.argument}")):
        return refused("retry", max(waits))
    return refused("id") if is_parent else None


def is_about(error: str, link: Link, is_parent: bool) -> bool:
    """Whether this is the error that the API gives when the link's target is missing."""
    if link.argument in DOCUMENTS:
        return bool(ABOUT_A_PRINCIPAL.search(error))
    if link.target == "aws_iam_role" and not is_parent:
        return bool(ABOUT_A_ROLE.search(error)) and "linked" not in error.lower()
    noun = link.target.rpartition("_")[2]
    if "." in link.argument or not NOT_FOUND.search(error):
        return False
    return noun in error.lower() or (is_parent and bool(re.fullmatch(r"(Resource)?NotFound(Exception)?", error)))


def read_operations(repository: Repository) -> Iterator[tuple[str, Operation]]:
    source = Source(repository)
    for path, text in repository.files(re.compile(r"^index/(resources|datasources)/.*\.json$")):
        entry = json.loads(text)
        is_read = "/datasources/" in path
        service = entry["namespace"].rpartition("/")[2]
        name = entry.get("read_index" if is_read else "create_index", "").partition(".")[2].removesuffix(".goindex")
        if code := source.packages[service].functions.get(name):
            key = "data." * is_read + entry["terraform_type"]
            yield key, Operation(code, source.arguments_in_id(service, name), source.retries(service, name))


class Source:
    """The index has a file for each function and each constant."""

    def __init__(self, repository: Repository) -> None:
        self.packages = go.packages(repository, r"^index/internal/service/(\w+)/(?:func|method)\.(?!expand|flatten)")
        self.constants: dict[str, dict[str, str]] = {}
        for path, text in repository.files(re.compile(r"^index/internal/service/\w+/var\.")):
            self.constants.setdefault(path.split("/")[3], {}).update(constants_in(text))

    def arguments_in_id(self, service: str, name: str) -> set[str]:
        functions = self.packages[service].functions
        struct, _, method = name.partition(".")
        if method:
            # A resource of the plugin framework keeps no id, and finds its object by its arguments.
            finds = go.calls(functions.get(f"{struct}.Read", ""), r"\bfind\w+")
            fields = re.findall(r"\b(?:data|state)\.(\w+)", str([arguments for _, arguments in finds]))
            return set(map(go.snake_case, fields))

        def read(code: str) -> set[str]:
            constants = re.findall(r"\bd\.Get(?:Ok)?\(names\.Attr(\w+)\)", code)
            return {*go.READ_ARGUMENT.findall(code), *map(go.snake_case, constants)}

        ids = re.finditer(r"\bd\.SetId\((.*)\)", functions[name])
        return {found for own in ids for found in go.origins(functions[name], own[1], own.start(), read)}

    def retries(self, service: str, name: str) -> list[Retry]:
        package = self.packages[service]
        create = package.functions[name]
        known = self.constants.get(service, {}) | constants_in(create)
        known[CREATE_TIMEOUT] = known["createTimeout"] = str(self.create_timeout(service, name))
        found = []
        for function in package.with_helpers(create):
            constants = known | timeouts_given(create, function) | constants_in(function)
            for callee, arguments in go.calls(function, RETRY):
                if len(arguments) > 2 and WRITES.search(arguments[2]) and (timeout := seconds(arguments[1], constants)):
                    with_predicates = [package.functions.get(argument, argument) for argument in arguments]
                    found.append(Retry(errors_of(callee, with_predicates, constants), timeout))
        return found

    def create_timeout(self, service: str, name: str) -> int:
        functions = self.packages[service].functions
        struct = name.partition(".")[0]
        users = (code for other, code in functions.items() if f" {name},\n" in code or f"&{struct}{{" in code)
        for code in users:
            if given := re.search(r"(?:Create: +schema\.DefaultTimeout|SetDefaultCreateTimeout)\((.*)\)", code):
                return seconds(given[1], self.constants.get(service, {})) or DEFAULT_TIMEOUT
        return DEFAULT_TIMEOUT


def constants_in(code: str) -> dict[str, str]:
    """The first value of each name. A later one holds only under some condition."""
    return dict(reversed(CONSTANT.findall(code)))


def timeouts_given(caller: str, helper: str) -> dict[str, str]:
    """What a caller passes for each parameter of a helper that is a duration."""
    name, parameters = next(go.calls(helper.partition("\n")[0], r"(?<=func )\w+(?:\[[^(]*\])?"), ("", []))
    _, arguments = next(go.calls(caller, rf"(?<![.\w]){name.partition('[')[0] or 'func'}"), ("", []))
    pairs = zip(parameters, arguments, strict=False)
    return {own.split()[0]: given for own, given in pairs if own.endswith("time.Duration") and given != own.split()[0]}


def seconds(expression: str, constants: dict[str, str]) -> int | None:
    """The length of a duration that is a sum of products."""
    total = 0
    for term in expression.split("+"):
        product = 1
        for factor in map(str.strip, term.split("*")):
            if factor in constants:
                value = seconds(constants[factor], {name: text for name, text in constants.items() if name != factor})
            else:
                value = int(factor) if factor.isdigit() else UNITS.get(factor)
            if value is None:
                return None
            product *= value
        total += product
    return total


def errors_of(callee: str, arguments: list[str], constants: dict[str, str]) -> list[str]:
    """The errors that a retry tests for: in its own type and last arguments, or in a function that it is given."""

    def words(test: str, given: list[str]) -> list[str]:
        texts = (constants.get(argument, argument) for argument in given if argument and "\n" not in argument)
        return [*re.findall(r"\*\w+\.(\w+)\]", test), *(text.strip('"`') for text in texts)]

    tests = [
        (callee, arguments[3:]),
        *((test, given[1:]) for test, given in go.calls("\n".join(arguments), ERROR_TEST)),
    ]
    errors = []
    for test, given in tests:
        errors += words(test, given) if "CodeEquals" in test else [" ".join(words(test, given))]
    return list(filter(None, errors))
