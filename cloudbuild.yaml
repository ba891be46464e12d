# Lints, tests and plans. Applies that plan only when _APPLY=true. See docs/deploying.md.

substitutions:
  _STATE_BUCKET: ""
  _VAR_FILE: deployment.tfvars
  _APPLY: "false"

steps:
  - id: lint
    name: python:3.13
    script: make lint

  - id: test
    name: python:3.13
    script: make test

  - id: plan
    name: hashicorp/terraform:1.15.5
    dir: terraform
    script: |
      #!/bin/sh
      set -eu
      : "${_STATE_BUCKET:?must name the Cloud Storage bucket that holds the Terraform state}"
      terraform fmt -check -recursive
      echo '{"terraform": {"backend": {"gcs": {}}}}' > backend.tf.json
      terraform init -backend-config="bucket=$_STATE_BUCKET" -backend-config="prefix=catalog-sync"
      terraform validate
      terraform test
      terraform plan -lock-timeout=10m -var-file="../$_VAR_FILE" -out=deployment.tfplan

  - id: apply
    name: hashicorp/terraform:1.15.5
    dir: terraform
    script: |
      #!/bin/sh
      set -eu
      case "$_APPLY" in
        true) terraform apply -lock-timeout=10m deployment.tfplan ;;
        false) echo "Planned only. Run again with _APPLY=true to apply." ;;
        *) echo "_APPLY must be true or false." >&2; exit 1 ;;
      esac

options:
  # Scripts get substitutions as variables, so none is ever pasted into a command.
  automapSubstitutions: true
  env: [TF_IN_AUTOMATION=1, TF_INPUT=0]
  # A build under your own service account must say where its logs go.
  logging: CLOUD_LOGGING_ONLY

timeout: 9000s
