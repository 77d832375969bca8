# The GitHub App's manifest. /setup fills in the URLs.
name: firstapply
description: Reviews Terraform pull requests for the faults that make the first apply fail or destroy something.
public: false # /setup offers the choice. A public App needs FIRSTAPPLY_ALLOWED_ACCOUNTS.

default_permissions:
  checks: write # The check run.
  contents: read # The checkout. `write` is optional: it resolves fixed threads and lets `/firstapply fix` commit.
  issues: read # Commands in a pull request's conversation.
  merge_queues: read # The check on a merge group.
  metadata: read # Who may give commands.
  pull_requests: write # Reviews, replies and reactions.

default_events:
  - check_run
  - check_suite
  - issue_comment
  - merge_group
  - pull_request
  - pull_request_review_comment
  - push
  - repository
