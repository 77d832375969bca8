name: firstapply
description: Finds the faults that make Terraform's first apply fail or destroy something
branding:
  icon: git-pull-request
  color: purple

inputs:
  base:
    description: >-
      Report only what HEAD introduces against this commit, which needs a checkout with fetch-depth 0.
      Empty checks every module under `path`.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  path:
    description: The folder to check when there is no base.
    default: .
  fail-on:
    description: The least severity that fails the step. One of warning, error and never.
    default: warning
  fetch-modules:
    description: Whether to fetch registry and git modules.
    default: "false"
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  token:
    description: Reads modules on this GitHub host.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install firstapply
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/action/install"'
      env:
        ACTION_URL: ${{ github.server_url }}/${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
    - name: Run firstapply
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/action/run"'
      env:
        INPUT_BASE: ${{ inputs.base }}
        PULL_BASE_SHA: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE_SHA: ${{ github.event.merge_group.base_sha }}
        QUEUE_BASE_REF: ${{ github.event.merge_group.base_ref }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FETCH_MODULES: ${{ inputs.fetch-modules }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        GH_TOKEN: ${{ inputs.token }}
