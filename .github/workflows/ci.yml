name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/unremember
          key: programs-${{ hashFiles('deploy/unremember/local/install.py', 'deploy/unremember/local/kafka_jars.txt') }}
      - run: .ci/run
      - name: The long tests
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: make test ARGS="-m long"

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: deploy/compose/make-env.sh
      - run: docker compose build
      - run: docker compose up --detach --wait
      - run: docker compose run --rm admin doctor
      - if: failure()
        run: docker compose logs
