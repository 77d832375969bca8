"""The options of the commands that read providers and repositories."""

import argparse
import logging
from pathlib import Path


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Also turns on the log and makes the cache's folder."""
    parser.add_argument("--plugins", type=Path, required=True, help="an unpacked mirror that holds the providers")
    parser.add_argument("--clones", required=True, help="where each clone is, such as 'clones/{owner}/{name}'")
    parser.add_argument("--cache", type=Path, default=Path(".cache"), help="keeps slow results (default: .cache)")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    options.cache.mkdir(exist_ok=True)
    return options
