"""The identities and links of an outlined provider."""

from collections.abc import Iterator

from .. import identities, links
from ..evidence import Evidence, words
from ..identities import Identities, Identity, is_text_argument
from ..links import Links
from ..schemas import Schemas


def infer_identities(types: Schemas, uses: Evidence) -> Identities:
    found = {}
    for key, schema in types.items():
        parts = words(key)
        names = ["name", *("_".join([*parts[start:], "name"]) for start in range(len(parts)))]
        names = [a for a in names if is_text_argument(schema, a) and not identities.points_elsewhere(schema, a, uses)]
        if schema.is_managed and names:
            found[key] = Identity(names[0])
    return found


def spelled_out(types: Schemas, names: Identities) -> Iterator[tuple[str, str, str]]:
    """The links that the product assumes for a provider that it does not know."""
    for key, schema in types.items():
        for argument, attribute in schema.fields.items():
            target = f"{schema.provider}_{argument.removesuffix('_name').removeprefix('default_')}"
            if target in names and target != key and attribute.is_argument and attribute.holds_text:
                yield key, argument, target


def infer_links(types: Schemas, names: Identities, uses: Evidence) -> Links:
    """An id that the service hands out cannot be repeated by hand, so only links to names are kept."""
    found: Links = {
        place: {(target, attribute) for target, attribute in targets if attribute == names[target].name}
        for place, targets in links.infer(types, names, uses).items()
    }
    for key, argument, target in spelled_out(types, names):
        found.setdefault((key, argument), set()).add((target, names[target].name))
    return found
