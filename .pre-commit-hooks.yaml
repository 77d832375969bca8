- id: firstapply
  name: firstapply
  description: Finds the faults that make Terraform's first apply fail
  entry: firstapply check
  language: rust
  files: &terraform (^|/)([^./][^/]*\.(tf|tofu)(\.json)?|terragrunt\.hcl)$
  require_serial: true

- id: firstapply-system
  name: firstapply
  description: The same, with the firstapply that is already on the PATH
  entry: firstapply check
  language: system
  files: *terraform
  require_serial: true

# These always run, since pre-commit passes over a commit that only deletes files.
- id: firstapply-review
  name: firstapply review
  description: Reports only what the staged change introduces, including what it would destroy
  entry: firstapply review --staged
  language: rust
  pass_filenames: false
  always_run: true

- id: firstapply-review-system
  name: firstapply review
  description: The same, with the firstapply that is already on the PATH
  entry: firstapply review --staged
  language: system
  pass_filenames: false
  always_run: true
