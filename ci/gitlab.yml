# Reviews each merge request. Copy this job into .gitlab-ci.yml, and set KNOCKON_SOURCE below.
#
# Only secrets go under Settings > CI/CD > Variables, masked and not protected. Both are optional:
#
#   KNOCKON_TOKEN         one of the tokens of KNOCKON_SERVER
#   KNOCKON_GITLAB_TOKEN  a project access token with the api scope, to post the review
knockon:
  variables:
    KNOCKON_SOURCE: git+https://HOST/knockon.git@COMMIT
    KNOCKON_FAIL_ON: breaks # or may-break, or note. If empty, the job never blocks a merge
    KNOCKON_SERVER: "" # optional: the URL of the team's server
    GIT_STRATEGY: fetch
    GIT_DEPTH: "200" # more is fetched if the change needs it; history's checks see only what is here
  image: python:3.14
  # GitLab creates no pipeline for a .post job alone, so this job only joins the pipelines that the project already has.
  # In another stage it could create a merge request pipeline without the tests, and GitLab would check only that one.
  stage: .post
  needs: []
  rules:
    - if: ($CI_MERGE_REQUEST_IID || $CI_COMMIT_BRANCH) && $KNOCKON_FAIL_ON
    - if: $CI_MERGE_REQUEST_IID || $CI_COMMIT_BRANCH
      allow_failure: true
  interruptible: true
  inherit:
    default: [tags] # the project's default scripts could run the change's code beside the tokens
  cache:
    key: knockon
    paths: [.knockon/index]
    when: always
  before_script:
    # Outside the checkout, so that none of its modules or settings take part. A review needs no torch.
    - |
      case $KNOCKON_SOURCE in *//HOST/*) echo "Set KNOCKON_SOURCE in the knockon job." >&2; exit 2 ;; esac
      (
        cd "$(mktemp -d)" || exit
        python -m pip install --quiet "uv>=0.14"
        echo sentence-transformers > unneeded.txt
        uv venv --quiet /opt/knockon
        uv pip install --quiet --python /opt/knockon --excludes unneeded.txt "knockon @ $KNOCKON_SOURCE"
      )
      export PATH="/opt/knockon/bin:$PATH"
  script:
    # GitLab caches only inside the checkout, where the change could have put an index or settings of its own.
    - |
      if [ -n "$(git ls-files .knockon)" ]; then rm -rf .knockon; fi
      rm -rf .knockon/reports
      mkdir -p .knockon/index .knockon/reports
      KNOCKON_HOME=$(mktemp -d)
      export KNOCKON_HOME
      ln -s "$PWD/.knockon/index" "$KNOCKON_HOME/index"
    # The base of the change, and its merge request if it has one.
    - |
      origin=$(git remote get-url origin)
      base=
      request_number=
      is_fork=false
      if [ -n "${CI_MERGE_REQUEST_IID:-}" ]; then
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
        request_number=$CI_MERGE_REQUEST_IID
        [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ] || is_fork=true
      elif [ -n "${CI_OPEN_MERGE_REQUESTS:-}" ]; then
        request=${CI_OPEN_MERGE_REQUESTS%%,*}
        request_project=${request%!*}
        request_number=${request##*!}
        [ "$request_project" = "$CI_PROJECT_PATH" ] || is_fork=true
        target=${origin%"$CI_PROJECT_PATH"*}$request_project.git
        if git fetch --quiet --no-tags "$target" "refs/merge-requests/$request_number/merge" 2>/dev/null; then
          base=$(git rev-parse FETCH_HEAD^)
        elif git fetch --quiet --no-tags "$target" HEAD; then
          base=$(git rev-parse FETCH_HEAD)
        fi
      fi
      if [ -z "$base" ] && [ "$CI_COMMIT_BRANCH" != "$CI_DEFAULT_BRANCH" ]; then
        git fetch --quiet --no-tags origin "refs/heads/$CI_DEFAULT_BRANCH"
        base=$(git rev-parse FETCH_HEAD)
      elif [ -z "$base" ]; then
        base=$CI_COMMIT_BEFORE_SHA # all zeros unless the pipeline is a push's
        git cat-file -e "$base" 2>/dev/null || git fetch --quiet --no-tags origin "$base" 2>/dev/null || base=$CI_COMMIT_SHA
      fi
    # Code Quality shows a merge request's report only if the target branch has one to compare it with.
    - |
      codequality=.knockon/reports/codequality.json
      if [ -z "$request_number" ] && { [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ] || [ "$CI_COMMIT_REF_PROTECTED" = true ]; }; then
        echo '[]' > "$codequality"
        codequality=
      fi
    - |
      set -- "$base...${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      if [ -n "$request_number" ] && [ "$is_fork" = false ] && [ -n "${KNOCKON_GITLAB_TOKEN:-}" ]; then
        # A runner's clone_url is a second address of the same GitLab.
        sites="\"$CI_SERVER_URL\": \"$KNOCKON_GITLAB_TOKEN\""
        case $origin in http*)
          clone_site=$(echo "${origin%/"$CI_PROJECT_PATH"*}" | sed 's|//[^/]*@|//|')
          sites="\"$clone_site\": \"$KNOCKON_GITLAB_TOKEN\", $sites" ;;
        esac
        export KNOCKON_FORGE_TOKENS="{$sites}"
        set -- "$CI_PROJECT_URL/-/merge_requests/$request_number" --post
      fi
      if [ -n "$KNOCKON_SERVER" ]; then
        # In the project's own merge request, a missing token is an error.
        if [ -n "${KNOCKON_TOKEN:-}" ] || { [ -n "$request_number" ] && [ "$is_fork" = false ]; }; then
          set -- "$@" --server "$KNOCKON_SERVER" --server-repo "$CI_SERVER_HOST/${CI_PROJECT_URL#*://*/}"
        else
          echo "This pipeline has no KNOCKON_TOKEN, so it is reviewed here, without the team's documents and waivers."
        fi
      fi
      knockon review "$@" \
        ${KNOCKON_FAIL_ON:+--fail-on "$KNOCKON_FAIL_ON"} \
        ${codequality:+--report "codequality=$codequality"} \
        --report markdown=.knockon/reports/review.md
  artifacts:
    when: always
    expose_as: knockon review
    paths: [.knockon/reports/review.md]
    reports:
      codequality: .knockon/reports/codequality.json
