"""The team's rules."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.shared import COULD_NOT, Repo, open_assistant

if TYPE_CHECKING:
    from reviewer.rules.loading import RuleBook

commands = typer.Typer(name="rules", help="The team's rules, as the work tree has them.", no_args_is_help=True)
_QUOTE_CHARACTERS = 160


@commands.command("list")
def list_rules(repo: Repo = None) -> None:
    """Show the team's rules and the default ones."""
    from app.terminal import show
    from reviewer.rules.loading import default_rules
    from reviewer.rules.replay import work_tree_rules

    with open_assistant(repo) as assistant:
        book = work_tree_rules(assistant.checkout)
    rules = [*book.team, *(rule for rule in default_rules() if rule.id not in book.lines)]
    width = max(len(rule.id) for rule in rules)
    for rule in rules:
        is_teams = rule.id in book.lines
        state = "off" if rule.id in book.disabled else "guidance" if rule.guidance else rule.verdict
        paths = f" ({', '.join(rule.paths)})" if is_teams and rule.paths else ""
        show(f"{rule.id:<{width}}  {'team' if is_teams else 'default':<7}  {state:<9}  {rule.says.en}{paths}")
    _show_problems(book)
    raise typer.Exit(COULD_NOT if book.problems else 0)


@commands.command("test")
def replay_rules(
    rule: Annotated[str | None, typer.Argument(help="A rule's id.", show_default="every rule")] = None,
    commits: Annotated[int, typer.Option(min=1, max=10_000, help="How many of the latest to replay.")] = 100,
    repo: Repo = None,
) -> None:
    """Show what the rules would have flagged in the latest commits."""
    from app.terminal import ProgressLine, show
    from kb.phrase import counted
    from kb.secrets import mask
    from reviewer.rules.replay import replay, replayable, work_tree_rules

    with open_assistant(repo) as assistant:
        book = work_tree_rules(assistant.checkout)
        _show_problems(book)
        rules = replayable(book, rule)
        history = list(replay(assistant.checkout, rules, commits, ProgressLine()))
    for replayed in history:
        if replayed.matches or replayed.gaps:
            show(f"{replayed.commit.id[:7]} {replayed.commit.date} {replayed.commit.subject}")
        for matched, match in replayed.matches:
            lines = mask("\n".join(match.file.new_lines)).split("\n")
            quote = lines[match.lines.start - 1].strip()[:_QUOTE_CHARACTERS]
            show(f"    {matched.id}  {match.file.path}:{match.lines.start}   {quote}")
        for gap in replayed.gaps:
            show(f"    not checked: {gap}")
    for tried in rules:
        counts = [sum(matched is tried for matched, _ in replayed.matches) for replayed in history]
        flagged = f"{sum(map(bool, counts))} of {counted(len(history), 'commit')}"
        show(f"{tried.id}: {counted(sum(counts), 'place')} in {flagged}")
    raise typer.Exit(COULD_NOT if book.problems else 0)


def _show_problems(book: RuleBook) -> None:
    from app.terminal import show
    from reviewer.rules.loading import RULES_FILE

    for problem in book.problems:
        show(f"{RULES_FILE}: {problem.en}", error=True)
