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
