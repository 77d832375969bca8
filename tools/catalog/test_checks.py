"""Tests of the step that writes checks.tsv."""

import pytest

from generate import go
from generate.checks import __main__ as step
from generate.checks import aws, azure, curated, google, table
from generate.checks.candidates import Catalog
from generate.checks.table import Check, Checks, Link, refused

ROLE = Link("aws_lambda_function", "role", "aws_iam_role")
LOG_GROUP = Link("aws_lambda_function", "logging_config.log_group", "aws_cloudwatch_log_group")
QUEUE = Link("aws_lambda_function", "dead_letter_config.target_arn", "aws_sqs_queue")
TOPIC = QUEUE._replace(target="aws_sns_topic")
LINKS = {ROLE, LOG_GROUP, QUEUE, TOPIC}


def merge(text: str, derived: Checks | None = None) -> Checks:
    return curated.merge(derived or {}, list(curated.parse(text)), LINKS)


def test_the_table_is_what_the_curated_files_give() -> None:
    assert table.render(*step.generate(None)) == step.TABLE.read_text()


def test_targets_share_a_row_only_if_all_of_them_agree() -> None:
    both = {QUEUE: refused("id"), TOPIC: refused("id")}
    assert table.render(both, LINKS) == "aws_lambda_function\tdead_letter_config.target_arn\t*\trefused\t0\tid\n"
    for checks in (both, {QUEUE: refused("retry", 60)}):
        assert table.parse(table.render(checks, LINKS), LINKS) == checks


def test_a_later_judgement_overrides_an_earlier_one() -> None:
    checks = merge("""
        [all]
        why = "."
        refused = ["aws_lambda_* *"]
        [some]
        why = "."
        accepted = ["aws_lambda_function logging_config.*"]
        unknown = ["aws_* * aws_{sns_topic,sqs_queue}"]
    """)
    assert checks == {ROLE: refused("judged:all"), LOG_GROUP: Check(False, 0, "judged:some")}


def test_a_judgement_keeps_a_derived_retry_unless_it_gives_seconds() -> None:
    derived = {ROLE: refused("retry", 120)}
    text = '[a]\nwhy = "."\nrefused = ["aws_lambda_function role"]\n'
    assert merge(text, derived) == derived
    assert merge(text + "seconds = 0", derived) == {ROLE: refused("judged:a")}


@pytest.mark.parametrize(
    "group",
    [
        'why = "."\nrefused = ["aws_lambda_function rol"]',
        'why = "."\nrefused = ["aws_lambda_function"]',
        'why = "."\nrefused = ["aws_lambda_function role aws_iam_role aws_iam_user"]',
        'why = "."\nrefused = ["awz_lambda_function role"]',
        'why = "."\nrefuse = []',
        "",
    ],
)
def test_a_slip_in_a_curated_file_is_an_error(group: str) -> None:
    with pytest.raises(ValueError, match=r"\[a\]"):
        merge(f"[a]\n{group}")


def test_a_call_is_split_at_its_own_commas() -> None:
    code = 'retry(ctx, func() { f(a, b) }, // Why, indeed (\n"x, )")'
    [(_, [context, callback, text])] = go.calls(code, "retry")
    assert (context, callback) == ("ctx", "func() { f(a, b) }")
    assert text.endswith('"x, )"')


def test_azure_follows_a_parent_into_the_id_but_no_other_argument() -> None:
    create = """
\tzone, err := ParseZoneID(d.Get("zone_id").(string))
\tid := NewLinkID(zone.Name, d.Get("name").(string))
\tif hasNetwork {
\t\tid, err := ParseNetworkID(d.Get("network_id").(string))
\t}
\td.SetId(id.ID())
"""
    assert azure.arguments_in_id(create, "") == {"zone_id", "name"}


def test_google_reads_the_path_but_not_the_query() -> None:
    create = 'url, err := tpgresource.ReplaceVars(d, config, base+"projects/{{project}}/{{%ring}}/keys?id={{name}}")'
    assert google.arguments_in_url(create) == {"project", "ring"}


def test_a_constant_keeps_its_first_value() -> None:
    assert aws.constants_in("wait := short\nif patient {\n\twait = long\n}") == {"wait": "short"}


def test_a_duration_is_worked_out_from_constants() -> None:
    constants = {"spread": "2 * time.Minute", "timeout": "spread + 30*time.Second", "circle": "circle"}
    assert aws.seconds("timeout", constants) == 150
    assert aws.seconds("circle", constants) is None


@pytest.mark.parametrize(
    ("link", "error", "expected"),
    [
        (ROLE, "InvalidParameterValueException cannot be assumed", refused("retry", 120)),
        (ROLE, "InvalidParameterException Unable to assume the service linked role", None),
        (ROLE, "ConcurrentModificationException", None),
        (Link("aws_s3_bucket_logging", "bucket", "aws_s3_bucket"), "NoSuchBucket", refused("retry", 120)),
        (Link("aws_s3_bucket_logging", "target_bucket", "aws_s3_bucket"), "NoSuchBucket", None),
    ],
)
def test_a_retry_counts_only_for_the_link_that_its_error_is_about(
    link: Link, error: str, expected: Check | None
) -> None:
    operation = aws.Operation("", set(), [aws.Retry([error], 120)])
    assert aws.check(link, link == ROLE, operation, Catalog({}, {}, {}, {})) == expected
