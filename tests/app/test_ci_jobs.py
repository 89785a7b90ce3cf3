"""The files in ci/: their rules and expressions evaluated, and their scripts, less the install, run in a clone."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.forge_server import TOKEN, ForgeServer
from tests.support import KNOCKON, Repo, free_port

CI = Path(__file__).parents[2] / "ci"
GITLAB = yaml.safe_load((CI / "gitlab.yml").read_text())["knockon"]
WORKFLOW = yaml.safe_load((CI / "github.yml").read_text())
JOB = WORKFLOW["jobs"]["review"]
STEPS = JOB["steps"]
(REVIEW_STEP,) = [step for step in STEPS if step.get("id") == "review"]
PROJECT_PATH = "team/payments/billing"
ZERO_SHA = "0" * 40


def evaluate_expression(expression, variables):
    """The subset of GitLab's and GitHub's expressions that the files use. An undefined variable is null."""
    operators = {"&&": "and", "||": "or", "format": "str.format"}

    def translate_token(match):
        token = match[0]
        return token if token[0] in "'\"" else operators.get(token) or repr(variables.get(token.removeprefix("$")))

    return eval(re.sub(r"""'[^']*'|"[^"]*"|&&|\|\||\$?[A-Za-z][\w.]*""", translate_token, expression))


def expand_expressions(text, context):
    def format_value(match):
        value = evaluate_expression(match[1].strip(), context)
        return json.dumps(value) if isinstance(value, bool) else str(value or "")

    return re.sub(r"\$\{\{(.*?)\}\}", format_value, text)


def find_matching_rule(rules, variables):
    rule = next((rule for rule in rules if evaluate_expression(rule["if"], variables)), None)
    return None if rule and rule.get("when") == "never" else rule


def get_pipeline_jobs(configuration, variables):
    """The names of the jobs in the pipeline that GitLab creates for an event; empty if it creates none."""
    jobs = dict(configuration)
    workflow = jobs.pop("workflow", None)
    stages = [".pre", *jobs.pop("stages", ["build", "test", "deploy"]), ".post"]
    assert all(job["stage"] in stages for job in jobs.values())
    if workflow and not find_matching_rule(workflow["rules"], variables):
        return set()
    # A job without rules is `only: [branches, tags]`, unless the project has workflow rules.
    default_rules = [{"if": "$CI_PIPELINE_SOURCE" if workflow else "$CI_COMMIT_BRANCH || $CI_COMMIT_TAG"}]
    names = {
        name
        for name, job in jobs.items()
        if find_matching_rule(job.get("rules", default_rules), job.get("variables", {}) | variables)
    }
    return names if any(jobs[name]["stage"] not in (".pre", ".post") for name in names) else set()


IS_MERGE_REQUEST = {"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}
IS_DEFAULT_BRANCH = {"if": '$CI_COMMIT_BRANCH == "main"'}
PROJECTS = {
    "branch pipelines": {"tests": {"stage": "test"}},
    "custom stages": {"stages": ["verify"], "tests": {"stage": "verify"}},
    "merge request pipelines": {"tests": {"stage": "test", "rules": [IS_MERGE_REQUEST, IS_DEFAULT_BRANCH]}},
    "workflow for merge requests": {
        "workflow": {"rules": [IS_MERGE_REQUEST, IS_DEFAULT_BRANCH]},
        "tests": {"stage": "test"},
    },
    "workflow that switches": {
        "workflow": {
            "rules": [
                IS_MERGE_REQUEST,
                {"if": "$CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS", "when": "never"},
                {"if": "$CI_COMMIT_BRANCH"},
            ]
        },
        "tests": {"stage": "test"},
    },
}
EVENTS = {
    "first push": {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"},
    "later push": {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic", "CI_OPEN_MERGE_REQUESTS": "a/b!7"},
    "merge request": {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_IID": "7"},
    "default branch": {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main"},
    "tag": {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_TAG": "v1"},
}


@pytest.mark.parametrize("project", PROJECTS)
def test_gitlab_job_joins_the_projects_pipelines_and_creates_none(project):
    """No project variable is defined, as in a fork."""
    for event, variables in EVENTS.items():
        original_jobs = get_pipeline_jobs(PROJECTS[project], variables)
        expected = original_jobs | {"knockon"} if original_jobs and event != "tag" else original_jobs
        assert get_pipeline_jobs(PROJECTS[project] | {"knockon": GITLAB}, variables) == expected, event


@pytest.mark.parametrize("event", ["first push", "merge request"])
def test_gitlab_job_blocks_unless_the_gate_is_empty(event):
    variables = GITLAB["variables"] | EVENTS[event]
    assert not find_matching_rule(GITLAB["rules"], variables).get("allow_failure")
    assert find_matching_rule(GITLAB["rules"], variables | {"KNOCKON_FAIL_ON": ""})["allow_failure"]


def run_script(script, clone, env):
    path = {"PATH": f"{Path(KNOCKON).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=clone.path, env=os.environ | path | env, capture_output=True, text=True)


@pytest.fixture
def forge(billing):
    with ForgeServer(billing, "gitlab") as server:
        yield server


@pytest.fixture
def shallow_clone(forge, tmp_path):
    return lambda branch="rename", **more: forge.clone(tmp_path / "runner", "--depth=1", f"--branch={branch}", **more)


@pytest.fixture
def run_gitlab(forge, tmp_path):
    def run(clone, **env):
        predefined = {
            "TMPDIR": str(tmp_path),
            "CI_SERVER_URL": forge.url,
            "CI_SERVER_HOST": "127.0.0.1",
            "CI_PROJECT_PATH": PROJECT_PATH,
            "CI_PROJECT_URL": f"{forge.url}/{PROJECT_PATH}",
            "CI_DEFAULT_BRANCH": "main",
            "CI_COMMIT_SHA": clone.git("rev-parse", "HEAD"),
            "CI_COMMIT_BEFORE_SHA": ZERO_SHA,
            "CI_COMMIT_REF_PROTECTED": "false",
        }
        return run_script("\n".join(GITLAB["script"]), clone, GITLAB["variables"] | predefined | env)

    return run


@pytest.fixture
def merge_request(billing):
    return {
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": billing.git("merge-base", "main", "rename"),
    }


def read_code_quality(clone):
    return json.loads((clone.path / GITLAB["artifacts"]["reports"]["codequality"]).read_text())


def test_gitlab_reports_caches_and_gates(run_gitlab, shallow_clone, merge_request):
    clone = shallow_clone()
    result = run_gitlab(clone, **merge_request)
    assert result.returncode == 1, result.stderr
    assert read_code_quality(clone)[0]["location"] == {"path": "billing/export.py", "lines": {"begin": 6}}
    assert "billing/export.py" in (clone.path / GITLAB["artifacts"]["paths"][0]).read_text()
    assert any((clone.path / GITLAB["cache"]["paths"][0]).iterdir())
    assert run_gitlab(clone, **merge_request, KNOCKON_FAIL_ON="").returncode == 0


@pytest.mark.parametrize("is_protected", [False, True])
def test_gitlab_gates_a_branch_before_its_merge_request_exists(run_gitlab, shallow_clone, is_protected):
    clone = shallow_clone()
    result = run_gitlab(clone, CI_COMMIT_BRANCH="rename", CI_COMMIT_REF_PROTECTED=json.dumps(is_protected))
    assert (result.returncode, "billing/export.py" in result.stdout) == (1, True), result.stderr
    assert (read_code_quality(clone) == []) == is_protected


def test_gitlab_branch_pipeline_uses_the_merge_requests_target(billing, run_gitlab, shallow_clone):
    billing.git("checkout", "-qb", "stacked", "rename")
    billing.commit({"more.py": "x = 1\n"})
    merge = billing.git("commit-tree", "-m", "Merge", "-p", "rename", "-p", "stacked", "stacked^{tree}")
    billing.git("update-ref", "refs/merge-requests/8/merge", merge)
    billing.git("checkout", "-q", "main")
    requests = f"{PROJECT_PATH}!8,{PROJECT_PATH}!9"
    result = run_gitlab(shallow_clone("stacked"), CI_COMMIT_BRANCH="stacked", CI_OPEN_MERGE_REQUESTS=requests)
    assert (result.returncode, "1 of 1 file" in result.stdout) == (0, True), result.stdout + result.stderr


def test_gitlab_default_branch_gives_the_baseline_and_gates_the_push(billing, run_gitlab, shallow_clone):
    before = billing.git("rev-parse", "main")
    billing.git("merge", "-q", "--ff-only", "rename")
    clone = shallow_clone("main")
    assert (run_gitlab(clone, CI_COMMIT_BRANCH="main").returncode, read_code_quality(clone)) == (0, [])
    result = run_gitlab(clone, CI_COMMIT_BRANCH="main", CI_COMMIT_BEFORE_SHA=before)
    assert (result.returncode, read_code_quality(clone)) == (1, [])


def test_gitlab_gates_a_fork_without_its_secrets(billing, forge, run_gitlab, shallow_clone, merge_request, tmp_path):
    fork = Repo(tmp_path / "fork", clone=[f"file://{billing.path}"])
    fork.git("merge", "-q", "--ff-only", "origin/rename")
    forge.forks["me/billing"] = fork
    clone = shallow_clone("main", path="me/billing")
    env = {"CI_PROJECT_PATH": "me/billing", "KNOCKON_SERVER": f"http://127.0.0.1:{free_port()}"}
    for pipeline in [
        {"CI_COMMIT_BRANCH": "main", "CI_OPEN_MERGE_REQUESTS": f"{PROJECT_PATH}!7"},
        merge_request | {"CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "2", "KNOCKON_GITLAB_TOKEN": TOKEN},
    ]:
        result = run_gitlab(clone, **env, **pipeline)
        assert (result.returncode, "without the team's documents" in result.stdout) == (1, True), result.stderr
        assert read_code_quality(clone)
    assert not [call for call in forge.calls if call[2]]


def test_gitlab_uses_no_report_or_index_that_the_change_brings(billing, run_gitlab, shallow_clone, merge_request):
    billing.git("checkout", "-q", "rename")
    billing.commit({".knockon/reports/codequality.json": "[]", ".knockon/index/planted": ""})
    clone = shallow_clone()
    result = run_gitlab(clone, **merge_request, KNOCKON_SERVER=f"http://127.0.0.1:{free_port()}")
    assert (result.returncode, "did not answer" in result.stderr) == (2, True)
    assert not [path for path in (clone.path / ".knockon").rglob("*") if path.is_file()]


@pytest.mark.parametrize("runner", ["default", "clone_url", "clone_url without access to the public URL"])
def test_gitlab_posts(billing, forge, run_gitlab, shallow_clone, merge_request, runner):
    forge.open_request(7, "rename")
    clone = shallow_clone()
    env = merge_request | {"KNOCKON_GITLAB_TOKEN": TOKEN}
    public_url = forge.url
    with ForgeServer(billing) as git_proxy:
        clone_url = git_proxy.url if runner == "clone_url" else forge.url
        clone.git(
            "remote", "set-url", "origin", f"{clone_url.replace('//', '//gitlab-ci-token:job@')}/{forge.path}.git"
        )
        if runner == "default":
            env = {"KNOCKON_GITLAB_TOKEN": TOKEN, "CI_COMMIT_BRANCH": "rename"}
            env["CI_OPEN_MERGE_REQUESTS"] = f"{PROJECT_PATH}!7"
        elif runner != "clone_url":
            public_url = f"http://127.0.0.1:{free_port()}"
        result = run_gitlab(clone, **env, CI_SERVER_URL=public_url, CI_PROJECT_URL=f"{public_url}/{PROJECT_PATH}")
    assert result.returncode == 1, result.stderr
    (summary,) = [comment["body"] for comment in forge.comments if not comment["path"]]
    assert f"{public_url}/{PROJECT_PATH}/-/blob/" in summary


@pytest.fixture
def pull_request(billing, tmp_path):
    return {
        "runner.temp": str(tmp_path),
        "github.event_name": "pull_request",
        "github.actor": "dana",
        "github.event.repository.id": 1,
        "github.event.pull_request.number": 7,
        "github.event.pull_request.head.repo.id": 1,
        "github.event.pull_request.base.sha": billing.git("rev-parse", "main"),
        "github.event.pull_request.head.sha": billing.git("rev-parse", "rename"),
    }


@pytest.fixture
def run_github(tmp_path):
    def run(clone, context, **env):
        variables = WORKFLOW["env"] | REVIEW_STEP["env"]
        declared = {name: expand_expressions(value, context) for name, value in variables.items()}
        predefined = {
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_EVENT_NAME": context["github.event_name"],
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
        }
        return run_script(REVIEW_STEP["run"], clone, predefined | declared | env)

    return run


def get_action_input(action, name, context):
    (step,) = [step for step in STEPS if action in step.get("uses", "")]
    return expand_expressions(step["with"][name], context)


def read_sarif_results(context):
    return json.loads(Path(get_action_input("upload-sarif", "sarif_file", context)).read_text())["runs"][0]["results"]


def test_github_reports_and_gates(billing, run_github, shallow_clone, pull_request, tmp_path):
    pull_request["github.event.pull_request.base.sha"] = billing.commit({"later.txt": "The target has moved on.\n"})
    result = run_github(shallow_clone(), pull_request)
    assert result.returncode == 1, result.stdout
    assert read_sarif_results(pull_request)[0]["ruleId"] == "removed-name"
    assert get_action_input("upload-sarif", "ref", pull_request) == "refs/pull/7/head"
    assert "billing/export.py" in (tmp_path / "summary").read_text()
    assert (tmp_path / "outputs").read_text() == "reported=true\n"
    assert re.fullmatch(r"(?s)::stop-commands::(\w{32})\n.*billing/export.py.*\n::\1::\n", result.stdout)


def test_github_push_fills_the_cache_that_requests_restore(billing, run_github, shallow_clone, pull_request, tmp_path):
    billing.git("merge", "-q", "--ff-only", "rename")
    head = billing.git("rev-parse", "main")
    push = {
        "runner.temp": str(tmp_path),
        "github.event_name": "push",
        "github.sha": head,
        "github.ref": "refs/heads/main",
    }
    result = run_github(Repo(tmp_path / "runner", clone=[billing.path.as_uri()]), push, KNOCKON_POST="true")
    assert (result.returncode, read_sarif_results(push)) == (0, []), result.stdout
    assert "main" in WORKFLOW[True]["push"]["branches"]  # YAML 1.1 reads the key `on` as true
    assert get_action_input("upload-sarif", "ref", push) == "refs/heads/main"
    restore_prefix = get_action_input("actions/cache", "restore-keys", pull_request)
    assert get_action_input("actions/cache", "key", push) == f"{restore_prefix}{head}"
    cache_files = Path(get_action_input("actions/cache", "path", push)).glob("*/*.db")
    blob_id = billing.git("rev-parse", "main:billing/export.py")
    assert any(blob_id.encode() in path.read_bytes() for path in cache_files)
    assert expand_expressions(JOB["name"], push) != expand_expressions(JOB["name"], pull_request)


def test_github_gates_a_merge_queue(billing, run_github, shallow_clone, tmp_path):
    context = {
        "runner.temp": str(tmp_path),
        "github.event_name": "merge_group",
        "github.event.merge_group.base_sha": billing.git("rev-parse", "main"),
        "github.sha": billing.git("rev-parse", "rename"),
    }
    assert run_github(shallow_clone(), context, KNOCKON_POST="true").returncode == 1


def test_github_gates_a_run_without_secrets(run_github, shallow_clone, pull_request):
    fork = pull_request | {"github.event.pull_request.head.repo.id": 2}
    result = run_github(shallow_clone(), fork, KNOCKON_SERVER=f"http://127.0.0.1:{free_port()}", KNOCKON_POST="true")
    assert (result.returncode, "without the team's documents" in result.stdout) == (1, True), result.stdout
    dependabot = pull_request | {"github.actor": "dependabot[bot]"}
    assert expand_expressions(REVIEW_STEP["env"]["TRUSTED"], dependabot) == "false"


def test_github_fails_with_the_server_down(run_github, shallow_clone, pull_request, tmp_path):
    assert run_github(shallow_clone(), pull_request, KNOCKON_SERVER=f"http://127.0.0.1:{free_port()}").returncode == 2
    assert not (tmp_path / "outputs").exists()


def test_github_posts_what_the_teams_server_found(billing, run_github, pull_request, serve, tmp_path):
    with ForgeServer(billing, "github", private=True) as forge:
        forge.app_token = True
        server = serve(forge.clone(tmp_path / "ours"), KNOCKON_TOKEN="secret", **forge.env)
        clone = forge.clone(tmp_path / "runner", "--depth=1", "--branch=rename")
        context = pull_request | {"secrets.KNOCKON_TOKEN": "secret", "github.token": TOKEN}
        env = {"KNOCKON_SERVER": server.url, "GITHUB_SERVER_URL": forge.url}
        assert run_github(clone, context, **env).returncode == 1  # by commit ids, which the server has yet to fetch
        url = forge.open_request(7, "rename")
        result = run_github(clone, context | {"github.event.pull_request.html_url": url}, **env, KNOCKON_POST="true")
    assert result.returncode == 1, result.stdout
    assert f"Posted: {url}" in result.stdout
    assert [comment["path"] for comment in forge.comments if comment["path"]] == ["billing/client.py"]


def test_gitlab_names_the_repository_to_the_server(forge, run_gitlab, shallow_clone, merge_request, serve, tmp_path):
    server = serve(forge.clone(tmp_path / "ours"), KNOCKON_TOKEN="secret", **forge.env)
    clone = shallow_clone()
    clone.git("remote", "set-url", "origin", f"{forge.url.replace('127.0.0.1', 'localhost')}/{forge.path}.git")
    result = run_gitlab(clone, **merge_request, KNOCKON_SERVER=server.url, KNOCKON_TOKEN="secret")
    assert result.returncode == 1, result.stderr


def test_install_names_the_source_placeholder(billing):
    (install,) = [step for step in STEPS if step.get("name") == "Install"]
    for script, env in [(GITLAB["before_script"][0], GITLAB["variables"]), (install["run"], WORKFLOW["env"])]:
        result = run_script(script.partition("\n")[0], billing, env)
        assert (result.returncode, "Set KNOCKON_SOURCE" in result.stdout + result.stderr) == (2, True)


def test_no_text_of_a_request_reaches_a_shell_line():
    assert not [step for step in STEPS if "${{" in step.get("run", "")]
    for name in ("gitlab.yml", "github.yml"):
        assert not re.search(r"(?i)title|description|\.body|(branch|ref)_name|head[._]ref", (CI / name).read_text())
