"""How well an upload is told to be a new version of a document, or an unrelated one of the same name.

Versions are pairs of one Markdown or reStructuredText file, one to five of its commits apart. Unrelated pairs are
files with the same name in different repositories or directories.
"""

import argparse
import itertools
import random
import subprocess
from collections import defaultdict
from pathlib import PurePosixPath

from indexer.documents.similarity import score_as_version

FILES_PER_REPOSITORY = 40
PAIRS_PER_NAME = 60


def run_git(directory, *arguments):
    return subprocess.run(["git", "-C", directory, *arguments], capture_output=True).stdout.decode(errors="replace")


def collect_pairs(directories):
    generator = random.Random(0)
    version_pairs = []
    texts_by_name = defaultdict(list)
    for directory in directories:
        all_paths = run_git(directory, "ls-tree", "-r", "--name-only", "HEAD").splitlines()
        paths = [path for path in all_paths if path.endswith((".md", ".rst"))]
        generator.shuffle(paths)
        for path in paths[:500]:
            texts_by_name[PurePosixPath(path).name].append(run_git(directory, "show", f"HEAD:{path}"))
        for path in paths[:FILES_PER_REPOSITORY]:
            commits = run_git(directory, "log", "-6", "--format=%H", "HEAD", "--", path).split()
            if len(commits) > 1:
                old_text = run_git(directory, "show", f"{generator.choice(commits[1:])}:{path}")
                version_pairs.append((PurePosixPath(path).name, old_text, run_git(directory, "show", f"HEAD:{path}")))
    unrelated_pairs = []
    for name, texts in texts_by_name.items():
        pairs = [(name, *pair) for pair in itertools.combinations(texts, 2)]
        unrelated_pairs += generator.sample(pairs, min(len(pairs), PAIRS_PER_NAME))
    return version_pairs, unrelated_pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", help="git directories")
    directories = parser.parse_args().directories
    for label, pairs in zip(("versions", "unrelated"), collect_pairs(directories), strict=True):
        scores = [score_as_version(name, old, new) for name, old, new in pairs if old and new and old != new]
        print(f"{label}: {sum(score > 0 for score in scores)} of {len(scores)} pairs taken for versions")


if __name__ == "__main__":
    main()
