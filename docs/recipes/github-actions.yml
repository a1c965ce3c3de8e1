# Save as .github/workflows/audit.yml, and set the repository's Pages source to GitHub Actions.
name: Model audit
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    outputs:
      written: ${{ steps.run.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip  # Dependencies only: the score cache holds per-person data.
      - run: pip install -r requirements.txt
      - id: run
        run: |
          fairstab run fairstab.yaml -o site/latest --no-cache
          fairstab index site
      # The report is uploaded before the gate, so a failing audit is published too.
      - uses: actions/upload-artifact@v7
        with:
          name: audit
          path: site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - name: Gate
        run: fairstab check site/latest/results.json --summary "$GITHUB_STEP_SUMMARY"

  pages:
    needs: audit
    if: ${{ !cancelled() && needs.audit.outputs.written == 'true' && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
