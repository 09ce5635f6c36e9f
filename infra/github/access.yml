# Shows on each pull request how access would change, and stores the change on merge. docs/ci.md says how to set it up.
name: Cluster access

on:
  pull_request:
    paths: [access/**]
  push:
    branches: [main]
    paths: [access/**]

permissions: {}

env:
  AWS_REGION: ${{ vars.EKSDRIFT_REGION }}
  EKSDRIFT_ARCHIVE: ${{ vars.EKSDRIFT_ARCHIVE }}
  EKSDRIFT_SHA256: ${{ vars.EKSDRIFT_SHA256 }}

defaults:
  run:
    shell: bash

jobs:
  review:
    # A fork's pull request gets neither the role nor a token that can comment.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &install
        name: Install eksdrift
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output eksdrift.tar.gz "$EKSDRIFT_ARCHIVE"
          echo "$EKSDRIFT_SHA256  eksdrift.tar.gz" | sha256sum --check --quiet
          tar --extract --file eksdrift.tar.gz eksdrift
          echo "$PWD" >> "$GITHUB_PATH"
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.EKSDRIFT_REVIEW_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
      - name: Work out the change
        id: change
        run: |
          code=0
          eksdrift push access/*.yaml --dry-run --fail-on powerful -o markdown > "$RUNNER_TEMP/comment.md" || code=$?
          echo "code=$code" >> "$GITHUB_OUTPUT"
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          [ -s "$RUNNER_TEMP/comment.md" ] || echo 'eksdrift could not check this change. The log of the job says why.' > "$RUNNER_TEMP/comment.md"
          gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"
      - name: Pass or fail
        env:
          CODE: ${{ steps.change.outputs.code }}
        run: exit "$CODE"

  store:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: eksdrift-store
    permissions:
      contents: read
      id-token: write
    steps:
      # The branch, and not the commit, so that a job which starts late stores nothing older than what is there.
      - uses: actions/checkout@v5
        with:
          ref: main
          persist-credentials: false
      - *install
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.EKSDRIFT_PUSH_ROLE }}
          aws-region: ${{ env.AWS_REGION }}
      - name: Store the change
        run: eksdrift push access/*.yaml --yes --reason "commit $(git rev-parse HEAD)"
