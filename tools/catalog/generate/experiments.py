"""Makes up an object of one type, changes its arguments, and notes what the provider plans."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import msgpack

from .plugin import UNKNOWN, Plan, Plugin, PluginCrashError
from .probe import with_ancestors
from .samples import TEXTS, Given, Samples, is_nested, wrap
from .schemas import Attribute, Json, Schema, Source

REPLACES, UPDATES, NOTHING, UNSURE = "r", "u", "n", "?"
# A plan of a type with more attributes than this takes seconds, so only its top level is probed.
MAX_ATTRIBUTES = 1000
MAX_CRASHES = 30
# Nobody sets the first, and the second only says how long to wait.
NOT_PROBED = ("id", "timeouts")

Side = Callable[[str], Json]
"""What one side of a change gives each argument."""


@dataclass
class Observations:
    is_legacy: bool = False
    refusal: str = ""
    """Why the provider would not plan even the plainest object."""
    effects: dict[str, dict[str, str]] = field(default_factory=dict)
    """By path, then by the name of the change."""
    defaults: dict[str, Json] = field(default_factory=dict)
    in_update: dict[str, str] = field(default_factory=dict)
    """By computed attribute: it `stays`, turns `unknown`, or `varies` with the update."""


def unset(_: str) -> None:
    return None


def unknown(_: str) -> Json:
    return UNKNOWN


def is_unknown(value: Json) -> bool:
    return isinstance(value, msgpack.ExtType)


def values_at(fields: dict[str, Attribute], value: Json, path: str) -> list[Json]:
    """What each element on the way has at a path."""
    name, _, rest = path.partition(".")
    if not isinstance(value, dict) or name not in fields:
        return [value] if is_unknown(value) else []
    attribute, inner = fields[name], value.get(name)
    if not rest or not inner or is_unknown(inner) or not attribute.fields:
        return [] if inner is None or inner in ([], {}) else [inner]
    elements = [inner] if attribute.shape == "o" else inner.values() if attribute.shape == "m" else inner
    return [found for element in elements for found in values_at(attribute.fields, element, rest)]


def each_element(attribute: Attribute, value: Json, change: Callable[[Json, Json], Json], other: Json = None) -> Json:
    """A nested value with each element changed, in view of its counterpart in another value."""
    if attribute.shape == "o":
        return change(value, other)
    if attribute.shape == "m":
        return {key: change(element, (other or {}).get(key)) for key, element in value.items()}
    others = other or []
    return [change(element, others[at] if at < len(others) else None) for at, element in enumerate(value)]


def propose(fields: dict[str, Attribute], config: Json, prior: Json) -> Json:
    """As Terraform does: a computed attribute that is not set keeps its prior value."""
    if prior is None:
        return config
    proposed = dict(config)
    for name, attribute in fields.items():
        value = config[name]
        if value is None and attribute.is_computed:
            proposed[name] = prior[name]
        elif attribute.fields and value and not is_unknown(value):
            inner = attribute.fields
            merged = each_element(attribute, value, lambda new, old, f=inner: propose(f, new, old), prior[name])  # type: ignore[misc]
            proposed[name] = merged if attribute.shape != "s" or merged == prior[name] else value
    return proposed


def probed_arguments(schema: Schema) -> dict[str, Attribute]:
    found: dict[str, Attribute] = {}
    is_huge = sum(1 for _ in schema.walk()) > MAX_ATTRIBUTES
    level = {name: attribute for name, attribute in schema.fields.items() if name not in NOT_PROBED}
    while level := {path: attribute for path, attribute in level.items() if attribute.is_argument}:
        found |= level
        if is_huge:
            break
        level = {f"{path}.{name}": inner for path, outer in level.items() for name, inner in outer.fields.items()}
    return found


class Laboratory:
    def __init__(self, plugin: Plugin, schema: Schema, pairs: dict[str, Json], base: Given) -> None:
        """`pairs` are the values to try for some arguments, and `base` is what every configuration sets."""
        self.plugin, self.schema = plugin, schema
        self.base = {path: UNKNOWN if value == "(unknown)" else value for path, value in base.items()}
        self.arguments = probed_arguments(schema)
        self.samples = Samples()
        for path, attribute in self.arguments.items():
            if not is_nested(attribute):
                self.samples.of(path, attribute)
        self.leaves = [path for path, sample in self.samples.items() if sample.pair[0] is not None]
        for path, values in pairs.items():
            if found := schema.get(path):
                sample = self.samples.of(path, found)
                sample.pair, sample.is_settled = tuple(values), True
        self.seen = Observations()
        self.states: dict[bytes, Json] = {}
        self.crashes = 0
        self.fills_state = True

    def configure(self, given: Given, side: int = 0) -> Json:
        return self.samples.configure(self.schema.fields, {**self.base, **given}, side)

    def plan(self, prior: Json, config: Json) -> Plan | None:
        if self.crashes >= MAX_CRASHES:
            return None
        try:
            return self.plugin.plan(self.schema.key, prior, propose(self.schema.fields, config, prior), config)
        except PluginCrashError:
            self.crashes += 1
            self.plugin.last_refusal = "it crashed"
            return None

    def find_valid_values(self) -> None:
        for _ in range(len(TEXTS) + 2):
            errors = self.plugin.validate(self.schema.key, self.configure({p: self.first(p) for p in self.leaves}))
            refused = {
                path: text
                for path, text in errors
                if path in self.samples and not self.samples[path].is_settled and not is_about_others(text)
            }
            if not refused:
                return
            for path, text in refused.items():
                self.samples[path].learn(text)

    def first(self, path: str) -> Json:
        return self.samples[path].value(0)

    def second(self, path: str) -> Json:
        return self.samples[path].value(1)

    def applied(self, fields: dict[str, Attribute], planned: Json, prefix: str = "") -> Json:
        """A planned value with something in place of each unknown."""
        state = dict(planned)
        for name, attribute in fields.items():
            value, path = planned[name], prefix + name
            if is_unknown(value) or (path == "id" and value is None):
                state[name] = self.made_up(path, attribute)
            elif attribute.fields and value:
                inner, below = attribute.fields, path + "."
                state[name] = each_element(attribute, value, lambda e, _, f=inner, p=below: self.applied(f, e, p))  # type: ignore[misc]
        return state

    def made_up(self, path: str, attribute: Attribute) -> Json:
        if attribute.shape != "p":
            return {"l": [], "s": [], "m": {}}.get(attribute.shape)
        if path != "id" and self.seen.is_legacy and attribute.is_argument:
            return {"string": "", "number": 0, "bool": False}[attribute.type]
        return self.samples.of(path, attribute).value(0) if self.fills_state or path == "id" else None

    def state(self, given: Given) -> Json:
        """An object that was created from these arguments."""
        config = self.configure(given)
        if (key := msgpack.packb(config)) not in self.states:
            plan = self.plan(None, config)
            self.states[key] = plan and self.applied(self.schema.fields, plan.values)
        return self.states[key]

    def differs(self, prior: Json, plan: Plan, path: str) -> bool:
        return values_at(self.schema.fields, prior, path) != values_at(self.schema.fields, plan.values, path)

    def update(self, old: Given, new: Given) -> tuple[Json, Plan] | None:
        if (prior := self.state(old)) is None or (plan := self.plan(prior, self.configure(new))) is None:
            return None
        # Terraform heeds only the paths whose value changes. The older SDK adds `id` to any other.
        plan.replaced_by = {
            path
            for path in plan.replaced_by
            if not (plan.is_legacy and path == "id")
            and (self.differs(prior, plan, path) or (prior.get(path), plan.values.get(path)) in EMPTIED)
        }
        return prior, plan

    def effects(self, paths: list[str], old: Side, new: Side) -> Iterator[tuple[str, str]]:
        """Changes all these arguments at once, and then in smaller groups those for which the plan is not clear."""
        if not paths:
            return
        before = {path: old(path) for path in paths}
        result = self.update(before, {path: new(path) for path in paths})
        if not result:
            for part in halves(paths) if len(paths) > 1 else ():
                yield from self.effects(part, old, new)
            return
        prior, plan = result
        noise: set[str] = set()
        if plan.replaced_by - set(paths) and (idle := self.update(before, before)):
            # A made-up object may be replaced with no change at all, which says nothing of these arguments.
            noise = idle[1].replaced_by
        blamed = plan.replaced_by - noise
        if len(paths) == 1 and blamed:
            yield paths[0], REPLACES
        elif blamed:
            named = with_ancestors(blamed) - noise
            yield from ((path, REPLACES) for path in paths if path in named)
            # The plan of a replacement does not show which other changes the provider would overlook.
            rest = [path for path in paths if path not in named]
            suspects = [path for path in rest if with_ancestors([path]) & blamed]
            parts = [*halves(suspects), [path for path in rest if path not in suspects]]
            for part in halves(paths) if paths in parts else parts:
                yield from self.effects(part, old, new)
        else:
            for path in paths:
                if not with_ancestors([path]) & noise:
                    yield path, UPDATES if self.differs(prior, plan, path) else NOTHING

    def note(self, change: str, paths: list[str], old: Side, new: Side) -> None:
        for path, effect in self.effects(paths, old, new):
            effects = self.seen.effects.setdefault(path, {})
            effects[change] = UNSURE if {effects.get(change), effect} == {REPLACES, UPDATES} else effect

    def optional(self, paths: list[str]) -> list[str]:
        """Those for which no plan was given so far would only be refused again, one at a time."""
        return [p for p in paths if p in self.seen.effects and self.arguments[p].source is not Source.REQUIRED]

    def probe_values(self, paths: list[str]) -> None:
        self.note("up", paths, self.first, self.second)
        self.note("down", [path for path in paths if path in self.seen.effects], self.second, self.first)
        optional = self.optional(paths)
        self.note("add", optional, unset, self.second)
        self.note("remove", optional, self.second, unset)
        self.note("remove other", [path for path in optional if self.arguments[path].is_computed], self.first, unset)

    def probe_unknowns(self) -> None:
        self.note("unknown", self.leaves, self.first, unknown)
        self.note("add unknown", self.optional(self.leaves), unset, unknown)
        collections = [path for path in self.leaves if path in self.seen.effects and self.arguments[path].shape != "p"]
        self.note("unknown element", collections, self.first, lambda path: wrap(self.arguments[path].type, UNKNOWN))

    def probe_doubts(self) -> None:
        """One argument can hide the change of another, or make it replace, so odd ones are tried alone."""
        for path, effects in list(self.seen.effects.items()):
            is_odd = NOTHING in (effects.get("up"), effects.get("down")) or {REPLACES, UPDATES} <= set(effects.values())
            if is_odd and not self.arguments[path].is_write_only:
                self.probe_values([path])

    def probe_blocks(self) -> None:
        levels: dict[int, list[str]] = {}
        for path, attribute in self.arguments.items():
            if is_nested(attribute):
                levels.setdefault(path.count("."), []).append(path)
        for paths in levels.values():
            optional = [path for path in paths if self.arguments[path].source is not Source.REQUIRED]
            self.note("add", optional, lambda _: 0, lambda _: 1)
            self.note("remove", optional, lambda _: 1, lambda _: 0)
            self.note("up", [path for path in paths if can_be_two(self.arguments[path])], lambda _: 1, lambda _: 2)

    def probe_defaults(self, blocks: list[str], without: str = "") -> None:
        """A default is a value that the plan of a create has, whatever the required arguments are."""
        given: dict[str, Json] = {block: 1 for block in blocks if block} | ({without: None} if without else {})
        configs = [self.configure(given, side) for side in (0, 1)]
        if not (plan := self.plan(None, configs[0])):
            for part in halves(blocks) if len(blocks) > 1 else ():
                self.probe_defaults(part)
            return
        other = self.plan(None, configs[1]) or plan
        fields, parents = self.schema.fields, set(blocks)
        for path in self.leaves:
            if path.rpartition(".")[0] in parents and not values_at(fields, configs[0], path):
                values = values_at(fields, plan.values, path)
                if values and not is_unknown(values[0]) and values == values_at(fields, other.values, path):
                    self.seen.defaults[path] = values[0]

    def fates(self, paths: list[str]) -> Iterator[dict[str, str]]:
        """What updates of these arguments do to each computed attribute that is not among them."""
        computed = [name for name, attribute in self.schema.fields.items() if attribute.is_computed]
        sides = [{path: value(path) for path in paths} for value in (self.first, self.second)]
        result = self.update(*sides)
        if not result or result[1].replaced_by:
            for part in halves(paths) if len(paths) > 1 else ():
                yield from self.fates(part)
            return
        prior, plan = result
        is_set = with_ancestors([*paths, *self.base])
        yield {
            name: "unknown"
            if is_unknown(plan.values[name])
            else "varies"
            if self.differs(prior, plan, name)
            else "stays"
            for name in computed
            if name not in is_set
        }

    def probe_updates(self) -> None:
        updating = [path for path in self.leaves if self.seen.effects.get(path, {}).get("up") == UPDATES]
        plain = [path for path in updating if not self.arguments[path.partition(".")[0]].is_computed]
        groups = [updating, plain, *([path] for path in (plain or updating)[:2])]
        fates = [fate for group in groups if group for fate in self.fates(group)]
        if any("unknown" in fate.values() for fate in fates):
            one_for_each = {path.partition(".")[0]: path for path in reversed(updating)}
            fates += [fate for path in one_for_each.values() for fate in self.fates([path])]
        for fate in fates:
            for name, found in fate.items():
                self.seen.in_update[name] = found if self.seen.in_update.get(name, found) == found else "varies"

    def plan_plainest(self) -> Plan | None:
        """A create from the required arguments, and from those that the provider's refusals ask for."""
        while not (plan := self.plan(None, self.configure({}))):
            words = re.findall(r"\w+", self.plugin.last_refusal)
            optional = (w for w in words if w in self.leaves and self.arguments[w].source is not Source.REQUIRED)
            if not (wanted := next((word for word in optional if word not in self.base), None)):
                return None
            self.base[wanted] = self.first(wanted)
        return plan

    def observe(self) -> Observations:
        with suppress(PluginCrashError):
            self.find_valid_values()
        if plan := self.plan_plainest():
            self.seen.is_legacy = plan.is_legacy
            if not self.update({}, {}):
                self.fills_state = False
                self.states.clear()
        if not plan or not self.update({}, {}):
            return Observations(refusal=self.plugin.last_refusal)
        self.probe_defaults([""])
        for path in self.base.keys() & self.leaves:
            self.probe_defaults([path.rpartition(".")[0]], without=path)
        blocks = [path for path, attribute in self.arguments.items() if is_nested(attribute)]
        for top in (path for path in blocks if "." not in path):
            self.probe_defaults([path for path in blocks if path.partition(".")[0] == top])
        self.probe_values(self.leaves)
        self.probe_doubts()
        self.probe_updates()
        self.probe_blocks()
        # These come last, since some providers crash on an unknown value.
        self.probe_unknowns()
        return self.seen


EMPTIED: list[Json] = [([], None), (None, []), ({}, None), (None, {})]


def is_about_others(error: str) -> bool:
    """Whether a validation error objects to a combination of arguments, and not to a value."""
    return any(words in error for words in ("onflict", "ombination", "Missing required", "Write-only", "WriteOnly"))


def can_be_two(attribute: Attribute) -> bool:
    """The elements of a set must differ, which they do by their required arguments."""
    has_required = any(inner.source is Source.REQUIRED and not is_nested(inner) for inner in attribute.fields.values())
    return not attribute.at_most_one and (attribute.shape == "l" or (attribute.shape == "s" and has_required))


def halves(paths: list[str]) -> list[list[str]]:
    return [part for part in (paths[: len(paths) // 2], paths[len(paths) // 2 :]) if part]
