import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from app.evaluation.gate import compare
from app.evaluation.repositories import SHIPPED
from app.evaluation.results import Outcome, Results, read_results
from app.evaluation.run import run_scenarios
from app.evaluation.scenario import read_scenarios
from kb.errors import BadInput
from kb.models.library import ModelLibrary
from retrieval.threshold import Thresholds
from reviewer.options import Options

BASELINE = SHIPPED / "baseline.json"
ANSWERABLE, FOREIGN = "Who has to approve a large refund?", "Who approves a new supplier contract?"


@pytest.fixture
def options(tmp_path, model_cache):
    return Options(home=tmp_path / "home", model_cache=model_cache)


def gate(options):
    """Half of the shipped English questions on one repository, against the committed baseline."""
    scenarios = read_scenarios([SHIPPED / "scenarios" / "questions.yaml"])
    english = [s for s in scenarios if s.repo == "billing" and s.name.isascii() and not s.documents]
    english = [s for number, s in enumerate(english) if number % 2 == 0 or s.name == FOREIGN]
    return compare(read_results(BASELINE), run_scenarios(english, options).model_copy(update={"partial": True}))


def test_the_shipped_settings_pass(options):
    comparison = gate(options)
    assert comparison.passed, comparison


@pytest.mark.parametrize(
    ("threshold", "figure", "named"), [(25, "wrong refusals", ANSWERABLE), (-15, "right refusals", FOREIGN)]
)
def test_a_worse_threshold_fails(options, threshold, figure, named):
    Thresholds(options.home / "thresholds.json").save({f"{options.reranker}, prose, with vectors": threshold})
    comparison = gate(options)
    assert not comparison.passed
    assert named in [outcome.name for outcome in comparison.broken]
    assert named in next(drop.scenarios for drop in comparison.drops if drop.figure == figure)


def test_a_reranker_that_scores_at_random_fails(options, tmp_path):
    """It loads and runs like the real one. Its score is the sum of a random number for each token."""
    library, cache = ModelLibrary(options.model_cache), tmp_path / "models"
    real, embedder = (
        library.fetch("reranker", options.reranker, True),
        library.fetch("embedder", options.embedder, True),
    )
    shutil.copytree(real, cache / real.name, ignore=shutil.ignore_patterns("model.onnx"))
    (cache / embedder.name).symlink_to(embedder)
    weights = numpy_helper.from_array(np.random.default_rng(0).normal(size=40_000).astype(np.float32), "weights")
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["weights", "input_ids"], ["each"]),
            helper.make_node("ReduceSum", ["each"], ["out"]),
        ],
        "random",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [1, 1])],
        [weights],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, cache / real.name / "model.onnx")

    comparison = gate(options.model_copy(update={"model_cache": cache}))
    assert not comparison.passed
    assert "retrieval hits" in [drop.figure for drop in comparison.drops]
    assert not any("degraded" in failure or "crashed" in failure for o in comparison.broken for failure in o.failures)


def test_the_baseline_is_of_the_shipped_scenarios_and_fails_only_those_known():
    scenarios, outcomes = read_scenarios([SHIPPED / "scenarios"]), read_results(BASELINE).outcomes
    assert {o.name: o.passed for o in outcomes} == {s.name: not s.known_failure for s in scenarios}


def run_of(partial=False, **outcomes):
    return Results(partial=partial, outcomes=[Outcome(name=name, kind="normal", **o) for name, o in outcomes.items()])


FAILS, KNOWN = {"failures": ["no"]}, {"failures": ["no"], "known_failure": "a limit"}


def counted(figure, happened):
    return {"counts": {figure: (happened, 100)}}


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        (run_of(a={}), run_of(a={"warnings": ["unlike"]}), True),
        (run_of(a={}), run_of(a=FAILS), False),
        (run_of(a={}, b=FAILS), run_of(a=KNOWN, b={}), False),
        (run_of(a=FAILS), run_of(a=FAILS), True),
        (run_of(a={}), run_of(a={}, new=FAILS), False),
        (run_of(a={}), run_of(a={}, new=KNOWN), True),
        (run_of(a={}, b={}), run_of(a={}), False),
        (run_of(a={}, b={}), run_of(a={}, partial=True), True),
        (run_of(a=counted("claims verified", 90)), run_of(a=counted("claims verified", 88)), True),
        (run_of(a=counted("claims verified", 90)), run_of(a=counted("claims verified", 87)), False),
        (run_of(a=counted("misses", 10)), run_of(a=counted("misses", 13)), False),
        (run_of(a=counted("misses", 10)), run_of(a=counted("misses", 0)), True),
        (run_of(a=counted("claims verified", 90)), run_of(a={}), False),
    ],
)
def test_what_blocks(before, after, passes):
    assert compare(before, after).passed == passes


def test_runs_with_nothing_in_common_are_not_compared():
    with pytest.raises(BadInput, match="none of these"):
        compare(run_of(a={}), run_of(b={}))


def test_the_commands(billing, tmp_path):
    scenarios, baseline = tmp_path / "own.yaml", tmp_path / "baseline.json"
    scenarios.write_text("- {name: forgotten caller, change: main...rename, expect: {verdict: breaks}}")
    done = billing.knockon("eval", scenarios, "--out", baseline)
    assert done.returncode == 0 and "1 of 1" in done.stdout, done.stderr
    assert json.loads(baseline.read_text())["outcomes"][0]["counts"]["misses"] == [0, 1]

    billing.git("branch", "-f", "rename", "main")
    done = billing.knockon("eval", "compare", baseline, "--scenarios", scenarios)
    assert done.returncode == 1 and "BROKEN  forgotten caller" in done.stdout and "WORSE   misses" in done.stdout
    assert billing.knockon("eval", "compare", baseline, baseline).returncode == 0
    done = billing.knockon("eval", "compare", scenarios, baseline)
    assert done.returncode == 2 and "was not written by" in done.stderr
