"""Public repositories, read at a fixed commit from a folder of clones."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LIST = Path(__file__).parent.parent / "repositories.tsv"
# The files that hold Terraform, by a repository's use. Providers keep theirs in documentation and in acceptance tests.
CONFIGURATION_FILES = {
    "modules": re.compile(r"\.tf$"),
    "provider": re.compile(r"\.tf$|_test\.go$|docs/(?!cdktf).*\.(md|markdown)$"),
}


@dataclass(frozen=True)
class Repository:
    name: str
    commit: str
    use: str
    clone: Path

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return subprocess.run(
            ["git", "-C", self.clone, *arguments], input=stdin, stdout=subprocess.PIPE, check=True
        ).stdout

    def files(self, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        """The path and text of each file whose path matches."""
        entries = (entry.split(None, 3) for entry in self.git("ls-tree", "-rz", self.commit).decode().split("\0")[:-1])
        blobs = [(path, blob) for _, kind, blob, path in entries if kind == "blob" and pattern.search(path)]
        output = self.git("cat-file", "--batch", stdin="".join(f"{blob}\n" for _, blob in blobs).encode())
        at = 0
        for path, _ in blobs:
            start = output.index(b"\n", at) + 1
            header, at = output[at:start].split(), start
            if header[1] != b"missing":
                at += int(header[2]) + 1
                yield path, output[start : at - 1].decode(errors="replace")


def locate(clones: str, name: str, commit: str, use: str) -> Repository:
    """`clones` is a path with `{owner}` and `{name}` in it."""
    owner, short = name.split("/")
    return Repository(name, commit, use, Path(clones.format(owner=owner, name=short)))


def read(clones: str, table: Path = LIST) -> list[Repository]:
    return [locate(clones, *line.split("\t")) for line in table.read_text().splitlines()[1:]]


def by_short_name(repositories: list[Repository]) -> dict[str, Repository]:
    return {repository.name.partition("/")[2]: repository for repository in repositories}
