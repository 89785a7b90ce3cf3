# Reviews each pull request. Copy this file to .github/workflows/knockon.yml, and set KNOCKON_SOURCE below.
name: knockon

# These are here, and not in the repository's variables, which a fork's run does not get.
env:
  KNOCKON_SOURCE: git+https://HOST/knockon.git@COMMIT
  KNOCKON_FAIL_ON: breaks # or may-break, or note. If empty, findings never fail the job
  KNOCKON_SERVER: "" # optional: the URL of the team's server, with one of its tokens in the secret KNOCKON_TOKEN
  KNOCKON_POST: "false" # "true" posts the review; see `contents` below

on:
  pull_request: # not pull_request_target: a fork's request gets no secret, and a token that cannot write
  merge_group:
  push: # a request can restore its target branch's cache, and never another request's
    branches: [main, master, trunk, develop]

permissions: {}

concurrency:
  group: knockon-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    # A push has another name, so that it never satisfies the required check of a request from that branch.
    name: ${{ github.event_name == 'push' && 'knockon baseline' || 'knockon' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # for upload-sarif, in a private repository
      contents: read # GitHub needs `write` to resolve a fixed finding's thread; with `read` its comment is deleted
      pull-requests: write
      security-events: write
    steps:
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"

      # Before the checkout, so that none of its modules or settings take part. A review needs no torch.
      - name: Install
        working-directory: ${{ runner.temp }}
        run: |
          case $KNOCKON_SOURCE in *//HOST/*) echo "::error::Set KNOCKON_SOURCE in this workflow's file."; exit 2 ;; esac
          python -m pip install --quiet "uv>=0.14"
          echo sentence-transformers > unneeded.txt
          uv venv --quiet knockon
          uv pip install --quiet --python "$PWD/knockon" --excludes unneeded.txt "knockon @ $KNOCKON_SOURCE"
          echo "$PWD/knockon/bin" >> "$GITHUB_PATH"

      # The credentials stay, for knockon to fetch history with. Add no step to this job that runs the change's code.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha || github.sha }}
          fetch-depth: 200 # more is fetched if the change needs it; history's checks see only what is here

      - uses: actions/cache@v6
        with:
          path: ${{ runner.temp }}/home/index
          key: knockon-${{ github.event.pull_request.head.sha || github.sha }}
          restore-keys: knockon-

      - name: Review
        id: review
        env:
          KNOCKON_HOME: ${{ runner.temp }}/home
          KNOCKON_TOKEN: ${{ secrets.KNOCKON_TOKEN }}
          FORGE_TOKEN: ${{ github.token }}
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.sha }}
          HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
          REQUEST: ${{ github.event.pull_request.html_url }}
          TRUSTED: ${{ github.event_name != 'pull_request' || (github.event.pull_request.head.repo.id == github.event.repository.id && github.actor != 'dependabot[bot]') }}
        run: |
          set -- "$BASE...$HEAD"
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            # Reviewing the last commit fills the cache. The empty change below is code scanning's baseline.
            knockon review "$HEAD" > /dev/null 2>&1 || true
            KNOCKON_SERVER=
          elif [ "$TRUSTED" != true ]; then
            if [ -n "$KNOCKON_SERVER" ]; then
              echo "::warning::This run has no secrets, so it is reviewed here, without the team's documents and waivers."
            fi
            KNOCKON_SERVER=
          elif [ "$KNOCKON_POST" = true ] && [ -n "$REQUEST" ]; then
            export KNOCKON_FORGE_TOKENS="{\"$GITHUB_SERVER_URL\": \"$FORGE_TOKEN\"}"
            set -- "$REQUEST" --post
          fi
          reports=$RUNNER_TEMP/reports
          status=0
          # The log quotes the change, which must not be read as workflow commands.
          pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
          echo "::stop-commands::$pause"
          knockon review "$@" \
            ${KNOCKON_FAIL_ON:+--fail-on "$KNOCKON_FAIL_ON"} \
            ${KNOCKON_SERVER:+--server "$KNOCKON_SERVER"} \
            --report sarif="$reports/knockon.sarif" \
            --report markdown="$reports/review.md" 2>&1 || status=$?
          echo "::$pause::"
          if [ -f "$reports/review.md" ]; then
            cat "$reports/review.md" >> "$GITHUB_STEP_SUMMARY"
            echo "reported=true" >> "$GITHUB_OUTPUT"
          fi
          exit "$status"

      - if: ${{ !cancelled() && steps.review.outputs.reported }}
        uses: actions/upload-artifact@v7
        with:
          name: knockon
          path: ${{ runner.temp }}/reports

      - if: ${{ !cancelled() && steps.review.outputs.reported }}
        uses: github/codeql-action/upload-sarif@v4
        continue-on-error: true # a private repository may not have code scanning
        with:
          sarif_file: ${{ runner.temp }}/reports/knockon.sarif
          category: knockon
          ref: ${{ github.event_name == 'pull_request' && format('refs/pull/{0}/head', github.event.pull_request.number) || github.ref }}
          sha: ${{ github.event.pull_request.head.sha || github.sha }}
