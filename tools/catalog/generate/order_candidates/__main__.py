"""Lists the pairs of types that public code orders with `depends_on`, as candidates for hidden orders.

A row is a lead to look into. An order still needs a source that shows the failure.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from .. import repositories
from .configurations import configurations
from .graph import Graph
from .known import known_pairs
from .mining import Sample, mine
from .report import COLUMNS, tables

SOURCES = Path(__file__).parents[2] / "order_sources.tsv"
ORDERS = Path(__file__).parents[4] / "src/catalog/orders/data"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m generate.order_candidates", description=__doc__)
    parser.add_argument("--clones", required=True, help="the path of a clone, with {owner} and {name} in it")
    parser.add_argument("--out", required=True, type=Path, help="the folder for the tables")
    parser.add_argument("--orders", default=ORDERS, type=Path, help="the folder of the orders that count as known")
    options = parser.parse_args()

    known = known_pairs(options.orders)
    samples = [
        Sample(repository, Graph(configuration))
        for repository in repositories.read(options.clones, SOURCES)
        for configuration in configurations(repository)
        if configuration.own
    ]
    for use, count in Counter(sample.repository.use for sample in samples).items():
        names = {sample.repository.name for sample in samples if sample.repository.use == use}
        print(f"{use}: {count} configurations in {len(names)} repositories")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, rows in tables(mine(samples), known).items():
        with (options.out / f"{name}.tsv").open("w", newline="") as file:
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows([COLUMNS, *rows])
        unknown = sum(cells[COLUMNS.index("known")] == "no" for cells in rows)
        print(f"{name}: {len(rows)} pairs, of which {unknown} have no order")


if __name__ == "__main__":
    main()
