apiVersion: v2
name: firstapply
description: A GitHub App that reviews Terraform pull requests for the faults that make the first apply fail
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
