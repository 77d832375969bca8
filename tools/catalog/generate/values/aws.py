"""The rows for AWS: what the provider enforces, and what the API says of the fields that it fills."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..wiring import text
from . import aws_models, aws_requests, aws_schemas, patterns
from .aws_models import CloudFormation, Limits, Member
from .aws_requests import Members
from .aws_source import UNIQUE_SUFFIX_LENGTH, Code, Source
from .inputs import Inputs
from .observed import accepts
from .rows import Argument, Kind, Row

DECLARATIONS = re.compile(r"^index/internal/(verify|service/\w+)/(func|method|var)\.")
ENTRIES = re.compile(r"^index/(resources|datasources)/.*\.json$")
OPERATION = re.compile(r"^\t\t(Create|Read)(?:WithoutTimeout|Context)?: +(\w+),", re.MULTILINE)
# The patterns of ARNs lag behind new partitions and kinds of resource. A few others were escaped twice.
UNRELIABLE_PATTERN = re.compile(r"(?i:arn)|\\\\[dswp]")
# The API's model describes only one of the forms that these take, such as a prefix and not a whole host name.
LAXER_THAN_MODELLED = {("aws_cognito_user_pool_domain", "domain")}


@dataclass(frozen=True)
class Resource:
    type: str
    schema: object
    create: Code | None
    is_framework: bool


def rows(inputs: Inputs) -> Iterator[Row]:
    index = inputs.repository("terraform-provider-aws-index")
    files = {path.removeprefix("index/internal/").removesuffix(".goindex"): t for path, t in index.files(DECLARATIONS)}
    source, templates = Source(files, aws_models.services()), CloudFormation()
    for resource in resources(source, dict(index.files(ENTRIES))):
        if resource.type not in inputs.shapes:
            continue
        found = resource_rows(source, templates, resource, inputs)
        found = [row for row in found if row.source == "provider" or (row.type, row.path) not in LAXER_THAN_MODELLED]
        yield from found
        # The index lists the load balancer's types under their older names only.
        if "aws_alb" in resource.type:
            yield from (replace(row, type=row.type.replace("aws_alb", "aws_lb")) for row in found)


def resources(source: Source, entries: dict[str, str]) -> Iterator[Resource]:
    # The index guesses at the name of a resource's constructor, so it is found by the operations that it lists.
    constructors = defaultdict(list)
    for path, code in source.files.items():
        package, _, name = path.partition("/func.")
        if name and "() *schema.Resource {" in code and (operations := dict(OPERATION.findall(code))):
            constructors[package, operations.get("Create") or operations["Read"]].append(name)
    for path, content in entries.items():
        entry, is_data = json.loads(content), "/datasources/" in path
        type_name, package = "data." * is_data + entry["terraform_type"], entry["namespace"].partition("/internal/")[2]
        name = entry.get("read_index" if is_data else "create_index", "").partition(".")[2].removesuffix(".goindex")
        candidates = [f"{entry['struct_type']}.Schema"] if entry["struct_type"] else constructors[package, name]
        constructor = source.declaration(package, candidates[0]) if len(candidates) == 1 else None
        create = None if is_data else source.declaration(package, name)
        if isinstance(constructor, Code):
            schema = source.result(constructor, [])
            yield Resource(type_name, schema, create if isinstance(create, Code) else None, bool(entry["struct_type"]))


def resource_rows(source: Source, templates: CloudFormation, resource: Resource, inputs: Inputs) -> list[Row]:
    arguments = inputs.shapes[resource.type]
    definitions = {one.path: one for one in aws_schemas.definitions(source, resource.schema, arguments)}
    found = list(aws_schemas.rows(source, resource.type, definitions, arguments))
    if resource.create is None:
        return found
    if resource.is_framework:
        members = aws_requests.by_name(source, resource.create, arguments)
    else:
        members = aws_requests.Flow(source, arguments).of_create(resource.create)
    members = {
        path: sent for path, sent in members.items() if path in definitions and not definitions[path].alters_value
    }
    enforced = {(row.path, row.kind) for row in found}
    for row in published_rows(source, templates, resource, members, inputs):
        # An argument's own list of values or grammar says it better than the API's outline of them.
        if not {(row.path, Kind.ONE_OF), (row.path, Kind.GRAMMAR)} & enforced and is_credible(row, inputs):
            found.append(row)
    if re.search(r"create\.(Name|NewNameGenerator)\(", text(resource.create.node)):
        found += prefix_rows(found, members)
    return found


def published_rows(
    source: Source, templates: CloudFormation, resource: Resource, members: Members, inputs: Inputs
) -> Iterator[Row]:
    template = templates.schema(sorted({member for sent in members.values() for member in sent}, key=str))
    for path, sent in members.items():
        # The older SDK cannot tell an optional zero from none, and does not send it.
        sends_zero = resource.is_framework or inputs.shapes[resource.type][path].is_required
        modelled, templated = Argument(resource.type, path, "botocore"), Argument(resource.type, path, "cfn-lint")
        by_member: dict[Member, list[Row]] = {}
        for member in sent:
            service = source.services.get(member.service)
            limits = service.limits(member) if service else None
            second = aws_models.property_limits(*template, member) if template else None
            if limits and second and limits.pattern:
                # CloudFormation's pattern is then a copy of the model's, or of an older one.
                second = replace(second, pattern=None)
            by_member[member] = limit_rows(modelled, limits, sends_zero) + limit_rows(templated, second, sends_zero)
        # A value that goes to one of several fields is only bound by the kinds of limit that they all have.
        kinds = set.intersection(*({row.kind for row in found} for found in by_member.values()))
        yield from (row for found in by_member.values() for row in found if row.kind in kinds)


def limit_rows(argument: Argument, limits: Limits | None, sends_zero: bool) -> list[Row]:
    if limits is None:
        return []
    if limits.is_number:
        return argument.range(limits.low if sends_zero else None, limits.high)
    if limits.choices:
        return argument.one_of(limits.choices)
    found = argument.length(limits.low, limits.high)
    if limits.pattern and not UNRELIABLE_PATTERN.search(limits.pattern):
        # CloudFormation's patterns, like all of JSON Schema, may match a part of the value.
        derived = patterns.rows(argument, limits.pattern, whole=argument.source == "botocore")
        found += [row for row in derived if row.kind is not Kind.LENGTH or not found]
    return found


def is_credible(row: Row, inputs: Inputs) -> bool:
    """A published pattern or list of values counts only once working code is seen to follow it."""
    is_doubtful = row.kind in (Kind.PATTERN, Kind.ONE_OF) or (row.kind, row.source) == (Kind.CHARACTERS, "cfn-lint")
    if row.kind is Kind.PATTERN and all(accepts(row, text) for text in ("a", "? !")):
        # It only forbids a text of nothing but spaces.
        return False
    return not is_doubtful or inputs.observed.supports(row)


def prefix_rows(found: list[Row], members: Members) -> list[Row]:
    """The provider makes a name of a prefix by adding a unique suffix."""
    derived = []
    for row in found:
        if row.path not in members or "." in row.path:
            continue
        prefix = Argument(row.type, f"{row.path}_prefix", row.source)
        if any(own.path == prefix.path and own.kind is row.kind for own in found):
            continue
        if row.kind is Kind.CHARACTERS:
            derived += prefix.row(row.kind, row.payload)
        elif row.kind is Kind.LENGTH and (most := row.bounds[1] or 0) > UNIQUE_SUFFIX_LENGTH:
            derived += prefix.length(None, most - UNIQUE_SUFFIX_LENGTH)
    return derived
