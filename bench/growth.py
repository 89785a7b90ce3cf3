"""How a review's CPU time grows with the size of the change.

    python bench/growth.py [--sizes 300 3000] [--only PATTERN] [--repeat 1]

Each case is a generated repository with one branch. `knockon review` runs on it with an empty home, and its user and
system time are counted, with those of its child processes. The exit status is 1 if any ratio exceeds 1.2 times the
ratio of the sizes.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

TOLERANCE = 1.2
FUNCTION = 'def compute_{n}(amount, rate=2):\n    total = amount["price_{n}"] * rate\n    return total\n\n\n'
CALLER = (
    'from shop.{module} import compute_{n}\n\n\ndef report_{n}():\n    return compute_{n}({{"price_{n}": 1}})\n\n\n'
)
# The text that each shape replaces in every function, and its replacement.
SHAPES = {
    "body": ("* rate", "* rate * rate"),
    "raise": ("    return total", "    if total < 0:\n        raise ValueError(total)\n    return total"),
    "default": ("rate=2", "rate=3"),
    "parameter": ("amount, rate=2", "amount, currency, rate=2"),
    "literal": ('"price_', '"cost_'),
    "delete": (FUNCTION, "# Removed {n}.\n"),
    "rename": ("def compute_", "def calculate_"),
}
# The number of functions in each file. With None, one file holds them all.
LAYOUTS = {"functions": None, "files": 1}


def write_sources(directory: Path, function_count: int, functions_per_file: int, template: str) -> None:
    (directory / "shop").mkdir(exist_ok=True)
    (directory / "shop/__init__.py").write_text("")
    for start in range(0, function_count, functions_per_file):
        numbers = range(start, start + functions_per_file)
        module = f"prices_{start}"
        (directory / f"shop/{module}.py").write_text("".join(template.format(n=n) for n in numbers))
        (directory / f"shop/reports_{start}.py").write_text("".join(CALLER.format(n=n, module=module) for n in numbers))


def create_repository(directory: Path, shape: str, layout: str, function_count: int) -> None:
    def run_git(*arguments: str) -> None:
        settings = (
            "-c",
            "user.name=Benchmark",
            "-c",
            "user.email=benchmark@example.com",
            "-c",
            "maintenance.auto=false",
        )
        subprocess.run(["git", *settings, *arguments], cwd=directory, check=True, capture_output=True)

    directory.mkdir()
    run_git("init", "-b", "main")
    for branch, template in (("main", FUNCTION), ("change", FUNCTION.replace(*SHAPES[shape]))):
        run_git("checkout", "-B", branch)
        write_sources(directory, function_count, LAYOUTS[layout] or function_count, template)
        run_git("add", "-A")
        run_git("commit", "-m", f"Write {branch}")


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_review(repository: Path) -> tuple[float, int]:
    """Return the CPU seconds and the number of findings."""
    with tempfile.TemporaryDirectory() as home:
        start = get_child_cpu_seconds()
        process = subprocess.run(
            ["knockon", "review", "main...change", "--format", "json"],
            cwd=repository,
            env=os.environ | {"KNOCKON_HOME": home},
            capture_output=True,
            check=True,
        )
        return get_child_cpu_seconds() - start, len(json.loads(process.stdout)["findings"])


def measure_case(shape: str, layout: str, size: int, repeat_count: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as directory:
        repository = Path(directory, "repository")
        create_repository(repository, shape, layout, size)
        return min(measure_review(repository) for _ in range(repeat_count))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs=2, default=[300, 3000])
    parser.add_argument("--only", default="", help="a regular expression for case names, such as 'files rename'")
    parser.add_argument("--repeat", type=int, default=1, help="report the fastest of this many runs")
    arguments = parser.parse_args()
    small, large = arguments.sizes
    print(f"| Case | CPU seconds, {small:,} | CPU seconds, {large:,} | Ratio | Findings |\n|---|---|---|---|---|")
    ratios = []
    for layout in LAYOUTS:
        for shape in SHAPES:
            if re.search(arguments.only, f"{layout} {shape}"):
                small_seconds, _ = measure_case(shape, layout, small, arguments.repeat)
                large_seconds, finding_count = measure_case(shape, layout, large, arguments.repeat)
                ratios.append(large_seconds / small_seconds)
                figures = f"{small_seconds:.1f} | {large_seconds:.1f} | {ratios[-1]:.1f} | {finding_count:,}"
                print(f"| {layout} {shape} | {figures} |", flush=True)
    return int(max(ratios, default=0) > TOLERANCE * large / small)


if __name__ == "__main__":
    sys.exit(main())
