"""What providers' documentation and sources say of `id` and of replacement."""

import json
import re
from collections.abc import Iterator

from .go import snake_case
from .repositories import Repository

RESOURCE_PAGE = re.compile(r"^website/docs/r/\w+\.html\.markdown$")
PLACEHOLDER = re.compile(r"\{\{%?(\w+)\}\}")


def pages(repository: Repository, provider: str) -> Iterator[tuple[str, str]]:
    for path, page in repository.files(RESOURCE_PAGE):
        yield f"{provider}_{path.rpartition('/')[2].partition('.')[0].removeprefix(provider + '_')}", page


def google_id_formats(repository: Repository) -> dict[str, str]:
    """For example `projects/{{project}}/topics/{{name}}`."""
    sentence = re.compile(r"`id` - an identifier for the resource with format `([^`]+)`")
    return {name: match[1] for name, page in pages(repository, "google") if (match := sentence.search(page))}


def azure_replacing(repository: Repository) -> dict[str, list[str]]:
    """The top-level arguments that replace the object whatever their old and new values."""
    entry = re.compile(r"^\* `(\w+)` - .*\. Changing this forces a new [\w ]+ to be created\.", re.MULTILINE)
    return {name: entry.findall(page.partition("\n---\n\nA")[0]) for name, page in pages(repository, "azurerm")}


def aws_ids_by_crossplane(repository: Repository) -> dict[str, str]:
    """The argument that `id` repeats, where Crossplane finds objects by it."""
    entry = re.compile(r'"(aws_\w+)":\s+config\.(?:NameAsIdentifier|ParameterAsIdentifier\("(\w+)"\)),')
    sources = repository.files(re.compile(r"^config/externalname\.go$"))
    return {name: argument or "name" for _, source in sources for name, argument in entry.findall(source)}


def argument_of_id(create: str) -> str | None:
    """The argument that a Go create function hands straight to `SetId`."""
    ids = set(re.findall(r"d\.SetId\((.+)\)$", create, re.MULTILINE)) - {'""'}
    if len(ids) != 1:
        return None
    value = ids.pop()
    if value.isidentifier():
        assigned = re.findall(rf"\b{value} :?= (.+)$", create, re.MULTILINE)
        value = assigned[0] if len(assigned) == 1 else ""
    read = r'd\.Get\((?:"(\w+)"|names\.Attr(\w+))\)\.\(string\)'
    match = re.fullmatch(read, value) or re.match(rf"create\.Name\((?:ctx, )?{read}", value)
    return match and (match[1] or snake_case(match[2]))


def aws_ids_by_source(repository: Repository) -> dict[str, str]:
    """The argument that `id` repeats, from an index of the AWS provider's functions."""
    functions = dict(repository.files(re.compile(r"/func\.resource\w+(Create|Put)\.goindex$")))
    ids = {}
    for _, source in repository.files(re.compile(r"^index/resources/\w+\.json$")):
        entry = json.loads(source)
        folder = entry["namespace"].partition("terraform-provider-aws/")[2]
        if argument := argument_of_id(functions.get(f"index/{folder}/{entry.get('create_index')}", "")):
            ids[entry["terraform_type"]] = argument
    return ids
