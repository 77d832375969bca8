"""Turns what the experiments showed into the rows of changes.tsv."""

import json
from collections.abc import Iterable, Iterator

from .experiments import NOT_PROBED, NOTHING, REPLACES, UNSURE, UPDATES, Observations
from .samples import is_nested
from .schemas import MAX_DEPTH, Attribute, Json, Schema, Schemas, Source
from .survey import curated, entries

DECIDED = {REPLACES, UPDATES}


def agreed(effects: Iterable[str | None]) -> str:
    """The effect that all of these are, leaving out experiments that the provider refused."""
    found = {effect for effect in effects if effect}
    return found.pop() if len(found) == 1 and found <= DECIDED else UNSURE


def letters(seen: dict[str, str], attribute: Attribute, has_default: bool) -> str:
    """The effect of five changes: to another value, from unset, to unset, to unknown, and from unset to unknown."""
    overall = agreed(effect for effect in seen.values() if effect != NOTHING)

    def effect_of(*changes: str) -> str:
        found = [seen[change] for change in changes if change in seen]
        return agreed(found) if found else overall

    change, add, remove = effect_of("up", "down"), effect_of("add"), effect_of("remove")
    unknown, add_unknown = effect_of("unknown", "unknown element"), effect_of("add unknown")
    if has_default:
        return change * 3 + unknown * 2
    if attribute.is_computed and not attribute.is_block and seen.get("remove") == NOTHING:
        # The schema already tells that the provider keeps its value.
        remove = change
    if attribute.shape != "p":
        # The older SDK overlooks a computed collection that is wholly unknown, but not one with an unknown element.
        if seen.get("unknown") == NOTHING:
            unknown = effect_of("unknown element")
        add_unknown = agreed([add, unknown if seen.get("add unknown") == NOTHING else add_unknown])
    return change + add + remove + unknown + add_unknown


def codes(fields: dict[str, Attribute], seen: Observations, prefix: str = "") -> dict[str, str]:
    """The letters of each argument. A block as deep as the schemas go also answers for all that is in it."""
    found: dict[str, str] = {}
    for name, attribute in fields.items():
        path = prefix + name
        if not attribute.is_argument or path in NOT_PROBED:
            continue
        observed = seen.effects.get(path, {})
        if attribute.is_block and depth(path) >= MAX_DEPTH and observed.get("remove") == NOTHING:
            # One computed block that is kept would leave every change in the blocks around it unsure.
            observed = {change: effect for change, effect in observed.items() if change != "remove"}
        elif attribute.is_block and not observed and attribute.at_most_one and attribute.source is Source.REQUIRED:
            # There is always one, so only its contents can change.
            observed = {"up": UPDATES}
        code = letters(observed, attribute, path in seen.defaults)
        if is_nested(attribute):
            inner = codes(attribute.fields, seen, path + ".")
            whole = [code[:3], *inner.values()]
            known = agreed("".join(each[:3] for each in whole)) * 3 if depth(path) >= MAX_DEPTH else code[:3]
            code = known + agreed("".join(whole)) * 2
            found |= inner
        found[path] = code
    return found


def depth(path: str) -> int:
    return path.count(".") + 1


def effects(schema: Schema, seen: Observations) -> Iterator[str]:
    """An argument that the schemas describe updates unless it is listed. A deeper one is like its block."""
    found = codes(schema.fields, seen)
    for path, code in found.items():
        usual = UPDATES * 5 if depth(path) <= MAX_DEPTH else found[path.rpartition(".")[0]]
        if code != usual and depth(path) <= MAX_DEPTH + 1:
            yield f"{path}={code[0] if len(set(code)) == 1 else code}"


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def true_defaults(schema: Schema, seen: Observations) -> dict[str, Json]:
    """Leaves out what the provider works out from its own settings or from other arguments."""
    found = {}
    for path, value in seen.defaults.items():
        attribute = schema.get(path)
        assert attribute
        # The older SDK has no computed defaults. In the newer one, a default comes back when its argument goes.
        removals = {seen.effects.get(path, {}).get(change) for change in ("remove", "remove other")}
        is_default = not seen.is_legacy and removals & DECIDED and path not in ("region", "project", "zone")
        is_worked_out = attribute.is_computed and not is_default
        if attribute.shape == "p" and not is_worked_out and as_text(value).isprintable():
            found[path] = value
    return found


def fates(schema: Schema, seen: Observations) -> Iterator[str]:
    """A computed attribute stays unless it is listed."""
    for name, attribute in schema.fields.items():
        # The older SDK keeps whatever a provider does not go out of its way to change.
        fate = seen.in_update.get(name, "stays" if seen.is_legacy or name in seen.defaults else "varies")
        is_computed = attribute.is_computed and not attribute.is_block
        if (is_computed or name in seen.in_update) and fate != "stays":
            yield f"{name}={'unknown' if fate == 'unknown' else UNSURE}"


def correct(schema: Schema, seen: Observations) -> None:
    seen.defaults = true_defaults(schema, seen)
    stated = curated("effects", schema.key)
    for path, _ in schema.walk():
        for start in (start for start in stated if f"{path}.".startswith(f"{start}.")):
            seen.effects[path] = {"up": stated[start]}
    seen.in_update |= curated("in_update", schema.key)
    seen.in_update |= {name: "varies" for names in entries("varying", schema.key) for name in names}


def rows(schemas: Schemas, observations: dict[str, Observations]) -> Iterator[tuple[str, ...]]:
    for key, schema in schemas.items():
        if key not in observations and not curated("effects", key):
            continue
        seen = observations.get(key, Observations())
        if seen.refusal:
            continue
        correct(schema, seen)
        yield key, "effects", "\t".join(sorted(effects(schema, seen)))
        defaults = [f"{path}={as_text(value)}" for path, value in seen.defaults.items() if depth(path) <= MAX_DEPTH + 1]
        for kind, listed in (("defaults", defaults), ("update", list(fates(schema, seen)))):
            if listed:
                yield key, kind, "\t".join(sorted(listed))
