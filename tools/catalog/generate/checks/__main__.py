"""Generates src/catalog/data/checks.tsv from the providers' source and the curated files. See docs/evidence.md."""

import argparse
from collections import Counter
from pathlib import Path

from .. import repositories
from ..tables import DATA
from . import aws, azure, candidates, curated, google, table
from .table import JUDGED, Checks, Link

CURATED = Path(__file__).parents[2] / "checks"
TABLE = DATA / "checks.tsv"


def derive(clones: str, links: set[Link], catalog: candidates.Catalog) -> Checks:
    by_name = repositories.by_short_name(repositories.read(clones))
    return (
        aws.derive(by_name["terraform-provider-aws-index"], links, catalog)
        | azure.derive(by_name["terraform-provider-azurerm"], links, catalog)
        | google.derive(by_name["terraform-provider-google-beta"], links, catalog)
    )


def derived_before(links: set[Link]) -> Checks:
    checks = table.parse(TABLE.read_text(), links)
    return {link: check for link, check in checks.items() if not check.evidence.startswith(JUDGED)}


def generate(clones: str | None) -> tuple[Checks, set[Link]]:
    catalog = candidates.read_catalog(DATA)
    links = candidates.find(DATA, catalog)
    derived = derive(clones, links, catalog) if clones else derived_before(links)
    judgements = [found for file in sorted(CURATED.glob("*.toml")) for found in curated.parse(file.read_text())]
    return curated.merge(derived, judgements, links), links


def report(checks: Checks, links: set[Link]) -> None:
    counts: dict[str, Counter[str]] = {}
    for link in links:
        if not (check := checks.get(link)):
            outcome = "no row"
        elif check.evidence.startswith(JUDGED):
            outcome = "judged refused" if check.is_refused else "judged accepted"
        else:
            outcome = "derived"
        counts.setdefault(link.provider, Counter())[outcome] += 1
    for provider, outcomes in sorted(counts.items()):
        print(f"{provider}: " + ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items())))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m generate.checks", description=__doc__)
    parser.add_argument("--clones", help="such as 'clones/{owner}/{name}' (default: keep the table's derived rows)")
    checks, links = generate(parser.parse_args().clones)
    TABLE.write_text(table.render(checks, links), newline="\n")
    report(checks, links)


if __name__ == "__main__":
    main()
