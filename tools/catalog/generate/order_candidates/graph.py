"""The orders and ties between the blocks of one configuration."""

from collections.abc import Iterator

from .configurations import Block, Configuration

WAITS = {"time_sleep", "null_resource", "terraform_data"}
# A value passes through these on its way from a resource to an argument.
CARRIERS = {"local", "data.aws_iam_policy_document", "data.google_iam_policy"}
# Nearly everything in a configuration names these, so sharing one says nothing.
AMBIENT = ("azurerm_resource_group", "google_project.", "google_folder.", "random_", "time_", "data.", "module.")

Tie = tuple[str, str, str]
"""The dependent's path, the prerequisite's path, and the type at which both point."""


class Graph:
    def __init__(self, configuration: Configuration) -> None:
        self.own = configuration.own
        self.blocks = {block.address: block for block in configuration.borrowed + configuration.own}

    def named(self, block: Block, with_depends_on: bool) -> list[Block]:
        addresses = [address for _, address in block.references] + (block.depends_on if with_depends_on else [])
        return [self.blocks[address] for address in addresses if address in self.blocks]

    def ancestors(self, block: Block, with_depends_on: bool) -> set[Block]:
        found: set[Block] = set()
        pending = [block]
        while pending:
            new = set(self.named(pending.pop(), with_depends_on)) - found
            found |= new
            pending += new
        return found

    def added_orders(self, block: Block) -> Iterator[tuple[Block, Block | None]]:
        """What the block waits for only because of `depends_on`, each with the wait between the two, if any."""
        waits = [other for other in self.named(block, with_depends_on=True) if other.type in WAITS]
        if not block.depends_on and not waits:
            return
        seen = self.ancestors(block, with_depends_on=False) - set(waits)
        pending: list[tuple[str, Block | None]] = [(address, None) for address in block.depends_on]
        pending += [(wait.address, None) for wait in waits]
        for address, wait in pending:
            other = self.blocks.get(address)
            if other is None or other in seen:
                continue
            seen.add(other)
            if other.type in WAITS:
                pending += [(earlier.address, other) for earlier in self.named(other, with_depends_on=True)]
            else:
                yield other, wait

    def targets(self, block: Block) -> set[tuple[str, Block]]:
        """The resources at which each argument points."""
        found = set()
        seen = {(path, address) for path, address in block.references if path != "count"}
        pending = list(seen)
        for path, address in pending:
            other = self.blocks.get(address)
            if other is None:
                continue
            if other.type in CARRIERS:
                new = {(path, inner) for _, inner in other.references} - seen
                seen |= new
                pending += new
            elif not address.startswith(AMBIENT):
                found.add((path, other))
        return found

    def distant_targets(self, block: Block) -> set[tuple[str, Block]]:
        """The targets of its targets, with paths such as `subnet_id -> aws_subnet.vpc_id`."""
        return {
            (f"{path} -> {near.type}.{further}", far)
            for path, near in self.targets(block)
            for further, far in self.targets(near)
        }

    def ties(self, dependent: Block, prerequisite: Block) -> set[Tie]:
        """The direct ties, or else those that take one more step on one side."""
        ours, theirs = self.targets(dependent), self.targets(prerequisite)
        return (
            shared(ours, theirs)
            or shared(self.distant_targets(dependent), theirs)
            or shared(ours, self.distant_targets(prerequisite))
        )

    def unordered(self, one: Block, other: Block) -> bool:
        return not (
            one is other
            or one in self.ancestors(other, with_depends_on=True)
            or other in self.ancestors(one, with_depends_on=True)
        )


def shared(ours: set[tuple[str, Block]], theirs: set[tuple[str, Block]]) -> set[Tie]:
    return {(path, their_path, target.type) for path, target in ours for their_path, same in theirs if target is same}
