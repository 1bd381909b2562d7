name: Check tasks

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since needs the history
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Rehear
        env:
          REHEAR_PACKAGE: ${{ vars.REHEAR_PACKAGE }}
        run: pip install "$REHEAR_PACKAGE"
      - uses: actions/cache@v4
        with:
          path: ${{ runner.temp }}/rehear-downloads
          key: rehear-downloads-${{ github.sha }}
          restore-keys: rehear-downloads-
      - name: Check the tasks that changed
        run: >
          rehear check tasks --since "origin/$GITHUB_BASE_REF" --downloads "$RUNNER_TEMP/rehear-downloads"
          --junit rehear-check.xml --markdown rehear-check.md
      - name: Show the summary
        if: ${{ !cancelled() }}
        run: cat rehear-check.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rehear-check
          path: rehear-check.xml
