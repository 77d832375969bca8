from pathlib import Path

from generate.order_candidates.configurations import Configuration, blocks, go_configurations
from generate.order_candidates.graph import Graph
from generate.order_candidates.known import known_pairs
from generate.order_candidates.mining import Sample, mine
from generate.order_candidates.report import COLUMNS, tables
from generate.repositories import Repository

ROLE = """
resource "aws_iam_role" "this" {
}

resource "aws_iam_role_policy" "this" {
  role = aws_iam_role.this.id
}
"""
WAITS_FOR_POLICY = "depends_on = [aws_iam_role_policy.this]"
PAIR = "aws_glue_job", "aws_iam_role_policy"


def job(extra: str = "", role: str = "aws_iam_role.this.arn") -> str:
    return f'resource "aws_glue_job" "this" {{\n  role_arn = {role}\n  {extra}\n}}\n'


def sample(source: str, name: str = "owner/module", use: str = "modules") -> Sample:
    return Sample(Repository(name, "", use, Path()), Graph(Configuration(blocks(source, "main.tf"))))


def test_references_have_their_paths_and_a_heredoc_does_not_end_a_block() -> None:
    [block] = blocks(
        """
resource "aws_lambda_function" "this" {
  policy = <<JSON
{
  "Resource": "${aws_sqs_queue.this.arn}"
}
JSON
  dynamic "vpc_config" {
    content {
      subnet_ids = [
        aws_subnet.this[0].id,
      ]
    }
  }
  # The group must be ours.
  depends_on = [
    # aws_vpc.old,
    aws_cloudwatch_log_group.this,
  ]
}
""",
        "main.tf",
    )
    assert block.references == {("policy", "aws_sqs_queue.this"), ("vpc_config.subnet_ids", "aws_subnet.this")}
    assert block.depends_on == ["aws_cloudwatch_log_group.this"]
    assert (block.comment, block.place) == ("The group must be ours.", "main.tf:2")


def test_a_go_configuration_borrows_the_template_of_its_own_receiver() -> None:
    source = f"""package glue
func (Other) template() string {{
\treturn `
resource "aws_vpc" "this" {{
}}
`
}}
func (r Job) basic() string {{
\treturn fmt.Sprintf(`
%s
{job()}`, r.template())
}}
func (Job) template() string {{
\treturn `{ROLE}`
}}
"""
    _, basic, _ = go_configurations([("job_test.go", source)])
    assert [block.place for block in basic.own] == ["job_test.go:11"]
    assert [block.type for block in basic.borrowed] == ["aws_iam_role", "aws_iam_role_policy"]


def test_an_order_that_references_give_is_no_candidate() -> None:
    assert mine([sample(ROLE + job("depends_on = [aws_iam_role.this]"))]) == {}
    assert mine([sample(ROLE + job(WAITS_FOR_POLICY, role="aws_iam_role_policy.this.role"))]) == {}


def test_an_order_is_seen_through_a_wait_and_a_tie_through_a_local() -> None:
    wait = f'resource "time_sleep" "iam" {{\n  {WAITS_FOR_POLICY}\n}}\n'
    local = "locals {\n  role = aws_iam_role.this.arn\n}\n"
    candidates = mine([sample(ROLE + wait + local + job("depends_on = [time_sleep.iam]", role="local.role"))])
    assert list(candidates) == [PAIR]
    assert candidates[PAIR].through_wait == 1
    assert candidates[PAIR].tie() == ("role_arn", "role", "aws_iam_role")


def test_a_module_repository_counts_once_and_only_tied_blocks_count_as_unordered() -> None:
    ordered = ROLE + job(WAITS_FOR_POLICY)
    samples = [
        *(sample(ordered) for _ in range(2)),
        *(sample(ordered, "owner/provider", "provider") for _ in range(2)),
        sample(ROLE + job(), "owner/unordered"),
        sample(ROLE + job(role="var.role"), "owner/untied"),
    ]
    [row] = tables(mine(samples), {("aws_glue_*", "aws_iam_role_policy")})["aws"]
    cells = dict(zip(COLUMNS, row, strict=True))
    assert (cells["tests"], cells["modules"]) == (2, 1)
    assert (cells["unordered_tests"], cells["unordered_modules"]) == (0, 1)
    assert cells["known"] == "yes"


def test_known_pairs_come_from_families_and_tables_of_several_lines(tmp_path: Path) -> None:
    (tmp_path / "orders.toml").write_text("""
[family.grant]
prerequisite = "{target}_iam_member"
why = "A brace } or a # in a text is left alone."

[[order]]
family = "grant"
dependent = ["a", "b"]
with = {
  target = "key", # A comment.
}
""")
    assert known_pairs(tmp_path) == {("a", "key_iam_member"), ("b", "key_iam_member")}
