"""The page's parts, and its few events. It holds no state: the address names the repository and the conversation."""

import json
from collections.abc import Callable, Iterator
from importlib.resources import files
from typing import Any

import gradio as gr

from app.access.repositories import UserRepositories
from app.page import knowledge, pane, quality, talk
from app.page.visit import Action, Visit
from app.team import Team
from kb.errors import BadInput, Unavailable
from kb.phrase import Language, Phrase

# By the script's event, the actions that a control can name.
_ACTIONS: dict[str, dict[str, Action]] = {
    "talk": talk.ACTIONS,
    "look": pane.ACTIONS | knowledge.ACTIONS | quality.ACTIONS | {"stop": talk.stop},
    "tick": {"status": talk.status},
}
_SCRIPTS = ("drafts.js", "page.js")
_QUICK_EVENTS = 200  # that may wait besides the questions
_ASK = Phrase("Paste a merge request's URL or a patch, or ask a question", "粘贴合并请求的网址或补丁，或直接提问")


def build_page(team: Team, language: Language) -> gr.Blocks:
    parts: dict[str, Any] = {}
    tabs: dict[str, gr.Tab] = {}  # by the action that fills each

    def region(name: str, script: str | None = None) -> None:
        parts[name] = gr.HTML(js_on_load=script, elem_id=name, apply_default_css=False)

    page = gr.Blocks(title="knockon", analytics_enabled=False, fill_width=True)
    with page:
        with gr.Row(elem_id="top"):
            region("header")
            region("status")
            region("account")
        with gr.Tab(Phrase("Review", "审查")[language]), gr.Row(elem_id="desk"):
            region("conversations")
            with gr.Column(elem_id="talk"):
                region("toolbar", "\n".join((files("app.page") / name).read_text("utf-8") for name in _SCRIPTS))
                region("welcome")
                parts["chat"] = gr.Chatbot(
                    show_label=False,
                    height="100%",
                    render_markdown=False,
                    latex_delimiters=[],
                    buttons=[],
                    feedback_options=None,
                    autoscroll=False,
                    elem_id="chat",
                )
                question = gr.Textbox(
                    label=Phrase("Question", "问题")[language],
                    show_label=False,
                    placeholder=_ASK[language],
                    max_lines=8,
                    submit_btn=True,
                    stop_btn=True,
                    autofocus=True,
                    elem_id="question",
                )
                parts["question"] = question
            region("evidence", "watch('value', () => knockon.reveal(element))")
        with gr.Tab(Phrase("Knowledge base", "知识库")[language]) as tabs["documents"], gr.Row(elem_id="shelf"):
            with gr.Column():
                region("upload")
                region("documents")
            region("preview")
        with gr.Tab(Phrase("Feedback", "反馈")[language]) as tabs["queue"]:
            region("feedback")
        with gr.Tab(Phrase("Health", "运行状况")[language]) as tabs["health"]:
            region("health")

        def dispatch(actions: dict[str, Action]) -> Callable[..., Iterator[dict[Any, Any]]]:
            def act(request: gr.Request, event: gr.EventData) -> Iterator[dict[Any, Any]]:
                try:
                    user = str(request.username)
                    visit = Visit(UserRepositories(team, user), user, request.session_hash or "", language, event._data)
                    if visit.action not in actions:
                        raise BadInput("The page is out of date; reload it.")
                    for updates in actions[visit.action](visit):
                        yield {parts[name]: value for name, value in updates.items()}
                except (BadInput, Unavailable) as error:
                    region_name = "status" if actions is _ACTIONS["tick"] else "evidence"  # a tick has one output
                    yield {parts[region_name]: pane.problem(str(error))}

            return act

        # No event has an input, so nothing that a browser sends is ever taken for a file.
        for name, actions in _ACTIONS.items():
            listen = getattr(parts["toolbar"], name)
            outputs = [parts["status"]] if name == "tick" else list(parts.values())
            done = listen(
                dispatch(actions), None, outputs, show_progress="hidden", trigger_mode="multiple", concurrency_id=name
            )
            if name == "talk":  # `then` does not follow a refusal
                done.success(None, js="() => knockon.done()")
                done.failure(None, js="() => knockon.done(true)")
        question.submit(None, question, question, js="text => knockon.ask(text)")
        question.stop(None, js="() => knockon.act('look', 'stop')")
        for action, tab in tabs.items():
            tab.select(None, js=f"() => knockon.act('look', '{action}')")
        page.load(None, js="() => knockon.act('talk', 'load')")
    page.queue(default_concurrency_limit=16, max_size=team.settings.queue_limit + _QUICK_EVENTS, api_open=False)
    return page


def is_talk(page: gr.Blocks, event: bytes) -> bool:
    """Whether an event, as the browser sends it, changes a conversation. One that cannot be told counts as such."""
    try:
        return bool(page.fns[json.loads(event)["fn_index"]].concurrency_id == "talk")
    except ValueError, LookupError, TypeError, RecursionError:
        return True


def talks_under_way(page: gr.Blocks) -> int:
    talks = page._queue.event_queue_per_concurrency_id.get("talk")
    return len(talks.queue) + talks.current_concurrency if talks else 0
