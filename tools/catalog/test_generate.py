import subprocess
from collections import Counter
from pathlib import Path

import pytest

from generate import changes, evidence, identities, links, provider_facts, wiring
from generate.experiments import Observations
from generate.repositories import Repository
from generate.schemas import Attribute, Schema, Source, walk


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("aws_iam_role.x.name", ["aws_iam_role.name"]),
        ('"${data.aws_vpc.x.0.id}"', ["aws_vpc.id"]),
        ("one(kubernetes_namespace.x[*].metadata[0].name)", ["kubernetes_namespace.metadata.name"]),
        ("var.on ? aws_iam_role.x[0].name : var.role", ["aws_iam_role.name"]),
        ('"${aws_iam_role.x.name}-logs"', []),
    ],
)
def test_only_a_whole_value_counts_as_wiring(expression: str, expected: list[str]) -> None:
    assert list(wiring.targets(expression)) == expected


def test_counts_the_blocks_in_acceptance_tests(tmp_path: Path) -> None:
    block = (
        'resource "aws_a" "t" {\n  name = %[1]q\n  dynamic "in" {\n    content {\n      b = aws_b.t.id\n    }\n  }\n}'
    )
    (tmp_path / "a_test.go").write_text(f"return fmt.Sprintf(`\n{block}\n`)")
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    assert wiring.count(Repository("a/b", "HEAD", "provider", tmp_path)) == {
        "aws_a name -": 1,
        "aws_a in.b aws_b.id": 1,
    }


@pytest.mark.parametrize(
    ("create", "expected"),
    [
        ("name := d.Get(names.AttrFunctionName).(string)\nd.SetId(name)", "function_name"),
        ("d.SetId(d.Get(names.AttrS3BucketName).(string))", "s3_bucket_name"),
        ('name := d.Get("name").(string)\nname = prefix + name\nd.SetId(name)', None),
        ("d.SetId(aws.ToString(output.Arn))", None),
    ],
)
def test_id_echoes_only_an_untouched_argument(create: str, expected: str | None) -> None:
    assert provider_facts.argument_of_id(create) == expected


def test_links_follow_pass_through_arguments_and_skip_borrowed_text() -> None:
    arguments = {
        "azurerm_resource_group": ["name"],
        "azurerm_virtual_network": ["name", "resource_group_name"],
        "azurerm_subnet": ["name", "resource_group_name", "description"],
        "azurerm_unseen": ["name", "virtual_network_name"],
    }
    schemas = {
        key: Schema(key, "azurerm", {name: Attribute(Source.REQUIRED, "string") for name in names})
        for key, names in arguments.items()
    }
    counts = {
        "azurerm_virtual_network resource_group_name azurerm_resource_group.name": 5,
        "azurerm_subnet resource_group_name azurerm_virtual_network.resource_group_name": 5,
        "azurerm_subnet description azurerm_virtual_network.name": 5,
        "azurerm_subnet name azurerm_virtual_network.name": 5,
    }
    uses = evidence.add_up([Counter(counts)], schemas)
    assert sorted(links.rows(links.infer(schemas, identities.infer(schemas, uses, {}, {}), uses))) == [
        ("azurerm_subnet", "resource_group_name", "azurerm_resource_group.name"),
        ("azurerm_unseen", "virtual_network_name", "azurerm_virtual_network.name"),
        ("azurerm_virtual_network", "resource_group_name", "azurerm_resource_group.name"),
    ]


def test_an_experiment_that_was_refused_takes_the_answer_of_the_others_only_if_they_agree() -> None:
    argument = Attribute(Source.OPTIONAL, "string")
    assert changes.letters({"up": "r", "unknown": "r"}, argument, has_default=False) == "rrrrr"
    assert changes.letters({"up": "u", "remove": "r"}, argument, has_default=False) == "u?r??"


def test_a_change_that_the_provider_overlooks_is_unsure() -> None:
    argument = Attribute(Source.OPTIONAL, "string")
    assert changes.letters({"up": "u", "down": "n", "add": "u", "remove": "n"}, argument, has_default=False) == "?u?uu"


def test_a_deep_block_answers_for_what_is_in_it() -> None:
    fields = {"name": Attribute(Source.OPTIONAL, "string"), "image": Attribute(Source.OPTIONAL, "string")}
    for name in "dcba":
        fields = {name: Attribute(Source.OPTIONAL, ["list", None], is_block=True, fields=fields)}
    seen = Observations(effects={path: {"up": "u"} for path, _ in walk(fields, "")})
    seen.effects["a.b.c.d.name"] = {"up": "r"}
    found = changes.codes(fields, seen)
    assert [found[path] for path in ("a.b.c", "a.b.c.d", "a.b.c.d.image")] == ["uuu??", "?????", "uuuuu"]
