"""Plans each change in src/catalog/changes/plans.toml with real Terraform, and says where the file differs."""

import argparse
import copy
import json
import os
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from . import azure, schemas
from .plugin import refusing_proxy, through
from .probe import SETTINGS
from .schemas import Attribute, Json

PLANS = Path(__file__).parents[3] / "src/catalog/changes/plans.toml"
# TOML has no null.
UNSET, UNKNOWN = "(unset)", "(unknown)"
# It is created in the second plan, so its id is unknown there.
NEWCOMER: Json = {"terraform_data": {"newcomer": {}}}
ACTIONS = {("no-op",): "nothing", ("update",): "update", ("delete", "create"): "replace"}


@dataclass
class Change:
    type_name: str
    label: str
    old: Json
    new: Json
    recorded: str
    state: Json
    """What the cloud would have filled in, as far as the provider needs it."""


def with_value(arguments: Json, path: str, value: Json) -> Json:
    arguments = inner = copy.deepcopy(arguments)
    *blocks, name = path.split(".")
    for block in blocks:
        inner = inner.setdefault(block, {})
    inner.pop(name, None)
    if value != UNSET:
        inner[name] = "${terraform_data.newcomer.id}" if value == UNKNOWN else value
    return arguments


def read_changes(text: str) -> Iterator[Change]:
    for type_name, objects in tomllib.loads(text).items():
        for each in objects:
            for path, old, new, action in each["changes"]:
                sides = [with_value(each.get("arguments", {}), path, value) for value in (old, new)]
                label = f"{type_name}.{path}: {old} to {new}"
                yield Change(type_name, label, sides[0], sides[1], action, each.get("state", {}))


def filled(fields: dict[str, Attribute], planned: Json) -> Json:
    """A planned value with an empty collection for each unknown one, as most providers would store it."""
    state = {}
    for name, attribute in fields.items():
        value = planned.get(name, {"l": [], "s": [], "m": {}}.get(attribute.shape))
        is_nested = attribute.fields and isinstance(value, list)
        state[name] = [filled(attribute.fields, element) for element in value] if is_nested else value
    return state


class Root:
    """A folder to plan in. It is never applied: its state is written from the plan of a create."""

    def __init__(self, folder: Path, providers: Json, environment: dict[str, str]) -> None:
        self.folder, self.providers, self.environment = folder, providers, environment

    def terraform(self, *arguments: str) -> str:
        command = ["terraform", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def plan(self, resources: Json, plugins: Path) -> Json:
        configuration = {"provider": self.providers, "resource": resources}
        (self.folder / "main.tf.json").write_text(json.dumps(configuration, indent=1))
        self.terraform("init", f"-plugin-dir={plugins}")
        self.terraform("plan", "-refresh=false", "-no-color", "-out=plan")
        return json.loads(self.terraform("show", "-json", "plan"))

    def pretend_to_apply(self, plan: Json, changes: dict[str, Change]) -> None:
        types = schemas.read(json.loads(self.terraform("providers", "schema", "-json")))
        resources = []
        for planned in plan["planned_values"]["root_module"]["resources"]:
            attributes = filled(types[planned["type"]].fields, planned["values"])
            attributes |= {"id": "example"} | changes[planned["name"]].state
            if planned["type"] == "terraform_data":
                # The state gives the type of an argument that may have any.
                for name in ("input", "triggers_replace"):
                    attributes[name] = attributes[name] and {"value": attributes[name], "type": "string"}
            instance = {"schema_version": planned["schema_version"], "attributes": attributes}
            address = {name: planned[name] for name in ("mode", "type", "name")}
            resources.append(address | {"provider": f'provider["{planned["provider_name"]}"]', "instances": [instance]})
        state = {"version": 4, "serial": 1, "lineage": "example", "resources": resources}
        (self.folder / "terraform.tfstate").write_text(json.dumps(state))


def planned_actions(root: Root, changes: dict[str, Change], plugins: Path) -> dict[str, str]:
    old: Json = {}
    new = copy.deepcopy(NEWCOMER)
    for name, change in changes.items():
        old.setdefault(change.type_name, {})[name] = change.old
        new.setdefault(change.type_name, {})[name] = change.new
    root.pretend_to_apply(root.plan(old, plugins), changes)
    planned = (each for each in root.plan(new, plugins)["resource_changes"] if each["name"] in changes)
    return {each["name"]: ACTIONS[tuple(each["change"]["actions"])] for each in planned}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m generate.replay", description=__doc__)
    parser.add_argument("--plugins", type=Path, required=True, help="an unpacked mirror that holds the providers")
    parser.add_argument("--plans", type=Path, default=PLANS, help="another file of changes")
    options = parser.parse_args()
    changes = {f"change_{at}": change for at, change in enumerate(read_changes(options.plans.read_text()))}
    with ExitStack() as stack:
        folder, proxy = stack.enter_context(TemporaryDirectory()), stack.enter_context(refusing_proxy())
        settings, certificate = stack.enter_context(azure.stand_in())
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "CHECKPOINT_DISABLE": "1"}
        environment |= through(proxy) | {"SSL_CERT_FILE": str(certificate)}
        root = Root(Path(folder), SETTINGS | {"azurerm": settings | {"features": {}}}, environment)
        actions = planned_actions(root, changes, options.plugins.resolve())
    differing = [name for name, change in changes.items() if actions[name] != change.recorded]
    for name in differing:
        print(f"{changes[name].label}: Terraform plans {actions[name]}, not {changes[name].recorded}")
    print(f"{len(changes)} changes, {len(differing)} differ")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
