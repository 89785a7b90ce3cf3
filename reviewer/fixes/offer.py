"""The patch for a finding, or why there is none. Nothing is written to the checkout."""

from kb.errors import Unavailable
from kb.phrase import Phrase
from kb.types import silent
from reviewer.change import Change
from reviewer.findings import Finding, Patch, Review
from reviewer.fixes.moves import moved_module
from reviewer.fixes.renames import renamed_definition, renamed_keyword
from reviewer.fixes.rewrites import NoPatch
from reviewer.fixes.verify import verified
from reviewer.llm.patching import AskModel, patch_from_model
from reviewer.review import review_change

MECHANICAL = [renamed_definition, renamed_keyword, moved_module]


def offer_fix(change: Change, review: Review, finding: Finding, ask_model: AskModel | None = None) -> Patch | Phrase:
    try:
        return _patch(change, review, finding, ask_model)
    except (NoPatch, Unavailable) as refusal:
        reason = change.masker.mask_phrase(refusal.reason)
        return Phrase(f"No patch for {finding.id}: ", f"{finding.id} 没有补丁：") + reason + Phrase(".", "。")


def _patch(change: Change, review: Review, finding: Finding, ask_model: AskModel | None) -> Patch:
    if finding.verdict == "note":
        raise NoPatch("a note is context, with nothing to mend", "提示只是背景信息，没有需要修复的内容")
    first = review_change(change, silent)  # `review` may also hold what a model, a test run or a scanner found
    if not first.finding(finding.fingerprint):
        raise NoPatch(
            "a second review cannot reproduce this finding, so it could not show that a patch clears it",
            "再次审查无法重现这个问题，因此无法验证补丁是否解决了它",
        )
    refusal = NoPatch("the fix is not mechanical, and no model was asked", "这不是机械性的修复，也没有询问模型")
    for find_edits in MECHANICAL:
        try:
            if rewrites := list(find_edits(change, finding)):
                return verified(change, first, finding, rewrites, "code")
        except NoPatch as error:
            refusal = error
    if ask_model is None:
        raise refusal
    return patch_from_model(
        change, review, finding, ask_model, lambda rewrites: verified(change, first, finding, rewrites, "model")
    )
