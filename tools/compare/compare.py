#!/usr/bin/env python3
"""Shows where two builds of firstapply report differently. It exits 1 if they do.

compare.py OLD NEW FOLDER...               runs `check` in each folder
compare.py OLD NEW --commits 50 CLONE...   runs `review` on the last 50 commits of each git clone
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def run(binary: Path, folder: Path, command: list[str]) -> Json:
    done = subprocess.run(
        [binary, *command, "--format", "json"], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 1):
        sys.exit(f"{binary} {' '.join(command)} failed in {folder}: {done.stderr.strip()}")
    report: Json = json.loads(done.stdout)
    return report


def commands(folder: Path, commits: int) -> Iterator[list[str]]:
    if not commits:
        yield ["check"]
        return
    log = ["git", "rev-list", "--first-parent", "--min-parents=1", f"--max-count={commits}", "HEAD"]
    for commit in subprocess.check_output(log, cwd=folder, text=True).split():
        yield ["review", "--base", f"{commit}^", "--head", commit]


def title(finding: Json) -> str:
    return f"{finding['file']}:{finding['line']} {finding['rule']}: {finding['message']}"


def differences(old: Json, new: Json) -> Iterator[str]:
    """Findings are paired by fingerprint. A field that only the new build has is no difference."""
    unpaired = {finding["fingerprint"]: finding for finding in old["findings"]}
    for now in new["findings"]:
        fingerprints = [now["fingerprint"], *now.get("former_fingerprints", [])]
        known = next((fingerprint for fingerprint in fingerprints if fingerprint in unpaired), None)
        if known is None:
            yield f"new      {title(now)}"
            continue
        was = unpaired.pop(known)
        for field in was:
            if field != "fingerprint" and was[field] != now.get(field):
                yield f"changed  {title(now)}\n  {field} was {was[field]}\n  {field} is  {now.get(field)}"
    for was in unpaired.values():
        yield f"gone     {title(was)}"
    yield from (f"now skipped        {skip}" for skip in new["skipped"] if skip not in old["skipped"])
    yield from (f"no longer skipped  {skip}" for skip in old["skipped"] if skip not in new["skipped"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=0)
    arguments = parser.parse_args()

    findings = differing = 0
    for folder in arguments.folders:
        for command in commands(folder, arguments.commits):
            old, new = (run(binary.resolve(), folder, command) for binary in (arguments.old, arguments.new))
            findings += len(old["findings"])
            if found := list(differences(old, new)):
                differing += len(found)
                print(f"== {folder}: {' '.join(command)}", *found, sep="\n")
    print(f"{differing} differences; the old build has {findings} findings")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
