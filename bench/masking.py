"""How many generated secrets the masker hides, and what it masks in real source.

    python bench/masking.py forms bench/masking_forms/held_out.txt [--count 200] [--verbose]
    python bench/masking.py source CLONE... [--verbose]

A secret counts as masked if no four consecutive characters of it remain. `source` reads each clone's HEAD, and with
`--verbose` prints every masked value in its line, for labelling.
"""

import argparse
import base64
import io
import random
import string
import subprocess
import tarfile
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from kb.secrets import MASK, find_secret_spans, mask
from kb.text import decode, is_binary

Generator = Callable[[random.Random], str]
ALPHANUMERIC = string.ascii_letters + string.digits
WORDS = "summer dragon Welcome Falcon Shanghai monkey Orange Admin winter Phoenix coffee Tiger".split()
FRAGMENT_LENGTH = 4


def create_generator(alphabet: str, length: int) -> Generator:
    return lambda source: "".join(source.choices(alphabet, k=length))


def generate_chosen_password(source: random.Random) -> str:
    word = source.choice(WORDS)
    number = source.choice([source.randint(1970, 2030), source.randint(100, 999)])
    symbol = source.choice("!@#$")
    return source.choice([f"{word}{number}", f"{word}{number}{symbol}", f"{word}{symbol}{number}"])


GENERATORS: dict[str, dict[str, Generator]] = {
    "{password}": {
        "12 letters and digits": create_generator(ALPHANUMERIC, 12),
        "16 letters and digits": create_generator(ALPHANUMERIC, 16),
        "20 with symbols": create_generator(ALPHANUMERIC + "!@#$%^&*-_+", 20),
        "24 lowercase and digits": create_generator(string.ascii_lowercase + string.digits, 24),
        "word, number and symbol": generate_chosen_password,
    },
    "{token}": {
        "32 hexadecimal": lambda source: source.randbytes(16).hex(),
        "24 letters and digits": create_generator(ALPHANUMERIC, 24),
        "44 base64": lambda source: base64.b64encode(source.randbytes(32)).decode(),
        "32 URL-safe base64": lambda source: base64.urlsafe_b64encode(source.randbytes(24)).decode(),
        "UUID": lambda source: str(uuid.UUID(int=source.getrandbits(128), version=4)),
    },
}


def read_forms(path: Path) -> list[str]:
    """The first line is a comment."""
    return [line.replace("\\n", "\n") for line in path.read_text().splitlines()[1:]]


def is_masked(form: str, placeholder: str, secret: str) -> bool:
    masked = mask(form.replace(placeholder, secret))
    fragments = (secret[start : start + FRAGMENT_LENGTH] for start in range(len(secret) - FRAGMENT_LENGTH + 1))
    return not any(fragment in masked and fragment not in form + MASK for fragment in fragments)


def measure_forms(path: Path, count: int, verbose: bool) -> None:
    source = random.Random(path.name)
    totals: Counter[str] = Counter()
    misses: Counter[str] = Counter()
    forms = read_forms(path)
    for form in forms:
        placeholder = next(placeholder for placeholder in GENERATORS if placeholder in form)
        missed = []
        for name, generate in GENERATORS[placeholder].items():
            secrets = [generate(source) for _ in range(count // len(GENERATORS[placeholder]))]
            visible = [secret for secret in secrets if not is_masked(form, placeholder, secret)]
            totals[name] += len(secrets)
            misses[name] += len(visible)
            missed += visible
        if verbose and missed:
            print(f"{len(missed):4} missed in {form!r}, such as {' '.join(missed[:: len(missed) // 3 + 1])}")
    for name, total in totals.items():
        print(f"{name}: {1 - misses[name] / total:.2%}")
    print(f"{len(forms)} forms, {totals.total():,} secrets: {1 - misses.total() / totals.total():.2%} masked")


def read_text_files(clone: Path) -> Iterator[tuple[str, str]]:
    archive = subprocess.run(["git", "-C", clone, "archive", "HEAD"], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            if member.isfile() and (file := members.extractfile(member)) and not is_binary(data := file.read()):
                yield member.name, decode(data)


def measure_source(clone: Path, verbose: bool) -> None:
    seconds = 0.0
    character_count = 0
    line_count = 0
    examples: dict[str, str] = {}
    for path, text in read_text_files(clone):
        start_time = time.process_time()
        spans = find_secret_spans(text)
        seconds += time.process_time() - start_time
        character_count += len(text)
        line_count += text.count("\n")
        for start, end in spans:
            before = text[max(0, start - 45) : start].rpartition("\n")[2].lstrip()
            after = text[end : end + 12].partition("\n")[0]
            examples.setdefault(text[start:end], f"{path[-30:]}: {before}«{text[start:end][:50]}»{after}")
    if verbose:
        print(*examples.values(), sep="\n")
    speed = character_count / seconds / 1e6
    print(f"{clone.name}: {line_count:,} lines, {len(examples)} distinct values masked, {speed:.0f} MB/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["forms", "source"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=200, help="secrets for each form")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.paths:
        if arguments.mode == "forms":
            measure_forms(path, arguments.count, arguments.verbose)
        else:
            measure_source(path, arguments.verbose)


if __name__ == "__main__":
    main()
