"""Prompts are files named NAME.VERSION.md: here, and in `prompts/` under knockon's home."""

from importlib.resources import files
from string import Template

from kb.errors import BadInput
from kb.text import decode
from reviewer.options import Options


def prompt(options: Options, name: str, **values: str) -> tuple[str, str]:
    """The newest version, unless `llm_prompts` names another. Gives its label and its text."""
    folders = [folder for folder in (files(__name__), options.home / "prompts") if folder.is_dir()]
    named = {tuple(file.name.split(".")): file for folder in folders for file in folder.iterdir()}
    versions = {
        int(parts[1]): file for parts, file in named.items() if parts[::2] == (name, "md") and parts[1].isdigit()
    }
    version = options.llm_prompts.get(name, max(versions))
    if version not in versions:
        raise BadInput(f"There is no version {version} of the prompt {name}; there are {sorted(versions)}.")
    return f"{name}.{version}", Template(decode(versions[version].read_bytes())).safe_substitute(values).strip()
