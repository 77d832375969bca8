from pathlib import Path

from generate import schemas, tables
from generate.outlines import manuals, releases
from generate.schemas import Fields, Schema

GENERATED = """
## Schema

### Required

- `name` (String) Its name.

### Optional

- `plan` (Block List, Max: 1) (see below)

### Read-Only

- `servers` (Set of String) Where it runs.

### Nested Schema for `plan`

Optional:

- `size` (Number)
"""

HANDWRITTEN = """
## Argument Reference

* `name` - (Required) Its name.

### token Configuration Block

* `comment` - (Optional) Any text.

## Attribute Reference

* `url` - Where it is.
* `comment` - The same text.
"""


def rows(fields: Fields) -> list[tuple[str, ...]]:
    return [row[1:] for row in schemas.rows({"a_b": Schema("a_b", "a", fields)})]


def test_generated_documentation_tells_shapes_and_sources() -> None:
    assert rows(manuals.read_generated(GENERATED)) == [("", "name:pr plan:lo servers:sc"), ("plan", "size:po")]


def test_prose_tells_no_shapes_and_no_argument_passes_for_computed() -> None:
    assert rows(manuals.read_handwritten(HANDWRITTEN)) == [("", "comment:?o name:?o url:?c")]


def test_an_outline_says_only_what_the_releases_agree_on() -> None:
    older = "\n## Schema\n### Optional\n- `plan` (String)\n- `servers` (List of String)\n- `zone` (String)\n"
    merged = releases.merge_fields(manuals.read_generated(GENERATED), manuals.read_generated(older))
    assert rows(merged)[0] == ("", "name:pr plan:?o servers:so zone:po")


def test_writing_one_provider_keeps_the_rows_of_the_others(tmp_path: Path) -> None:
    table = tmp_path / "links.tsv"
    table.write_text("aws_a\tx\ndata.vault_a\tx\nvault_a\tx\nvaults_a\tx\n")
    tables.write(table, [("vault_b", "y")], lambda provider: provider == "vault")
    assert table.read_text() == "aws_a\tx\nvault_b\ty\nvaults_a\tx\n"
