"""Made-up values that a provider accepts, found by reading what its validation says of others."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .probe import contain, with_ancestors
from .schemas import Attribute, Json, Source

Pair = tuple[Json, Json]
Given = Mapping[str, Json]
"""The arguments that a configuration sets, by path. For a nested block or object it is their number."""

TIMES = ("2100-01-01T00:00:00Z", "2101-01-01T00:00:00Z")
ARNS = ("arn:aws:iam::123456789012:role/alpha", "arn:aws:iam::123456789012:role/bravo")
POLICIES = ('{"Statement":[{"Effect":"Allow"}]}', '{"Statement":[{"Effect":"Deny"}]}')
PEM = "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n"
# Tried in this order until validation is content.
TEXTS: list[Pair] = [
    ("alpha", "bravo"),
    ARNS,
    ('{"a":"alpha"}', '{"a":"bravo"}'),
    ("10.1.0.0/16", "10.2.0.0/16"),
    ("10.0.0.1", "10.0.0.2"),
    ("11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"),
    TIMES,
    ("600s", "1200s"),
    ("111111111111", "222222222222"),
    ("https://alpha.invalid/", "https://bravo.invalid/"),
    ("1", "2"),
]
NUMBERS: list[Pair] = [(1, 2), (100, 200)]
TEXTS_BY_NAME: dict[str, Pair] = {
    "*arn": ARNS,
    "*arns": ARNS,
    "*_pem": (PEM.format("YQ=="), PEM.format("Yg==")),
    "*_permission": ("0600", "0644"),
    "*rfc3339": TIMES,
    "*_at": TIMES,
    "*_time": TIMES,
    "*policy": POLICIES,
    "*policies": POLICIES,
    "*policy_document": POLICIES,
}
LISTED = re.compile(r"(?:one of:?|Valid Values:) \[([^\]]*)\]")
RANGE = re.compile(r"(?:range \(|at least \(?|between )(\d+)")
AZURE_ID = re.compile(r"^> (/subscriptions/12345678\S+)$", re.MULTILINE)


def is_nested(attribute: Attribute) -> bool:
    return attribute.is_block or bool(attribute.fields)


def wrap(constraint: Json, element: Json) -> Json:
    if isinstance(constraint, str):
        return element
    kind, inner = constraint
    if kind == "object":
        return {}
    return {"key": wrap(inner, element)} if kind == "map" else [wrap(inner, element)]


def candidates(path: str, attribute: Attribute) -> Iterator[Pair]:
    innermost = attribute.type
    while isinstance(innermost, list) and innermost[0] in ("list", "set", "map"):
        innermost = innermost[1]
    if innermost == "bool":
        yield False, True
    elif innermost == "number":
        yield from NUMBERS
    elif innermost == "string":
        yield from (pair for name, pair in TEXTS_BY_NAME.items() if fnmatchcase(path, name))
        yield from TEXTS


def enumeration(message: str) -> list[str]:
    """The values that a validation error offers."""
    match = LISTED.search(message)
    values = (re.findall(r'"([^"]*)"', match[1]) or match[1].split()) if match else []
    return list(dict.fromkeys(value.strip('\\"') for value in values if value.strip('\\"')))


@dataclass
class Sample:
    """Two values for an argument, or for the elements of a collection."""

    attribute: Attribute
    untried: Iterator[Pair]
    pair: Pair = (None, None)
    is_settled: bool = False

    def __post_init__(self) -> None:
        self.first = self.pair = next(self.untried, (None, None))

    def value(self, side: int) -> Json:
        return None if self.pair[side] is None else wrap(self.attribute.type, self.pair[side])

    def learn(self, message: str) -> None:
        """Takes other values, since validation refused these."""
        is_text = isinstance(self.first[0], str)
        self.is_settled = True
        if is_text and (choices := enumeration(message)):
            self.pair = choices[0], choices[1] if len(choices) > 1 else self.first[1]
        elif is_text and (match := AZURE_ID.search(message)):
            self.pair = match[1], match[1] + "2"
        elif not is_text and (match := RANGE.search(message)):
            self.pair = int(match[1]) + 1, int(match[1]) + 2
        elif pair := next(self.untried, None):
            self.pair, self.is_settled = pair, False
        else:
            self.pair = self.first


class Samples(dict[str, Sample]):
    def of(self, path: str, attribute: Attribute) -> Sample:
        if path not in self:
            self[path] = Sample(attribute, candidates(path, attribute))
        return self[path]

    def configure(self, fields: dict[str, Attribute], given: Given, side: int = 0) -> Json:
        """A configuration that sets what is given, and what that requires."""
        present = with_ancestors([path.rpartition(".")[0] for path in given])

        def build(fields: dict[str, Attribute], prefix: str, side: int) -> Json:
            value = {}
            for name, attribute in fields.items():
                path = prefix + name
                is_required = attribute.source is Source.REQUIRED
                if not is_nested(attribute):
                    value[name] = given.get(path, self.of(path, attribute).value(side) if is_required else None)
                    continue
                count = given.get(path, int(is_required or path in present))
                if not isinstance(count, int):
                    value[name] = count
                elif count == 0:
                    value[name] = contain(attribute, None) if attribute.is_block else None
                elif count == 1:
                    value[name] = contain(attribute, build(attribute.fields, path + ".", side))
                else:
                    value[name] = [build(attribute.fields, path + ".", each) for each in range(count)]
            return value

        return build(fields, "", side)
