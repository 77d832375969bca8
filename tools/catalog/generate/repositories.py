"""Public repositories, read at a fixed commit from a folder of clones."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from re import Pattern

LIST = Path(__file__).parent.parent / "repositories.tsv"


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

    def files(self, pattern: Pattern[str]) -> Iterator[tuple[str, str]]:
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


def read(clones: str) -> list[Repository]:
    """`clones` is a path with `{owner}` and `{name}` in it."""
    repositories = []
    for line in LIST.read_text().splitlines()[1:]:
        name, commit, use = line.split("\t")
        owner, short = name.split("/")
        repositories.append(Repository(name, commit, use, Path(clones.format(owner=owner, name=short))))
    return repositories
