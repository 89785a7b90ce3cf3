import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.manifests.formats import format_of, project_folder
from indexer.manifests.listing import parse_listing
from indexer.manifests.majors import newest_major

NPM_LOCK = {"packages": {"": {"version": "9.0.0"}, "node_modules/a/node_modules/@s/b": {"version": "1.2.3"}}}
SAMPLES = [
    (
        "requirements.txt",
        "# a\n-r b.txt\nFlask[async]==3.0 \\\n  --hash=sha256:00\nsix>=1 ; os_name=='nt'  # why\n./own\n"
        "-e git+https://u:pass1234@example.com/x#egg=x\n",
        "Flask 3.0 @3, six >=1 @5, x  @7",
    ),
    (
        "pyproject.toml",
        '[project]\nkeywords = ["rich"]\ndependencies = [\n"rich-click",\n"rich",\n]\n[dependency-groups]\n'
        "dev = [{include-group = \"a\"}, 'mypy==1.0']\n"
        '[tool.poetry.dependencies]\npython = "^3"\nb = {version = "^2"}\n',
        "rich-click  @4, rich  @5, mypy 1.0 @8, b ^2 @11",
    ),
    (
        "uv.lock",
        '[[package]]\nname = "a"\nversion = "1"\nsource = {registry = "r"}\n'
        '[[package]]\nname = "own"\nversion = "2"\nsource = {editable = "."}\n',
        "a 1 @3, own  @7",
    ),
    ("poetry.lock", '\n[[package]]\nname = "a"\nversion = "1"\n', "a 1 @4"),
    ("Pipfile", '[packages]\na = "==1.0"\n[dev-packages]\nb = "*"', "a 1.0 @2, b * @4"),
    ("Pipfile.lock", '{"_meta": {"x": 1},\n"default": {"a": {\n"version": "==1.0"}}}', "a 1.0 @3"),
    (
        "package.json",
        '{"scripts": {"a": "a"},\n"dependencies": {\n"a": "^1.0.0",\n"b": "npm:@s/c@2.0.0",\n"d": "workspace:*"}}',
        "a ^1.0.0 @3, @s/c 2.0.0 @4, d  @5",
    ),
    ("package-lock.json", json.dumps(NPM_LOCK, indent=1), "@s/b 1.2.3 @7"),
    (
        "package-lock.json",
        '{"dependencies": {"a": {"version": "1.0.0",\n"dependencies": {"b": {"version": "2.0.0"}}}}}',
        "a 1.0.0 @1, b 2.0.0 @2",
    ),
    (
        "yarn.lock",
        '# v1\n"@s/a@^1", "@s/a@^1.1":\n  version "1.2.0"\n  dependencies:\n    version "3"\n',
        "@s/a 1.2.0 @3",
    ),
    (
        "yarn.lock",
        '__metadata:\n  version: 8\n"a@npm:^1":\n  version: 1.2.0\n"own@workspace:.":\n  version: 0.0.0-use.local\n',
        "a 1.2.0 @4",
    ),
    (
        "pnpm-lock.yaml",
        "lockfileVersion: 9\npackages:\n  /a/1.0.0_b@2.0.0:\n  /@s/b@2.0.0(c@1.0.0):\n  '@s/c@3.0.0-rc.1':\n"
        "snapshots:\n  d@1.0.0: {}\n",
        "a 1.0.0 @3, @s/b 2.0.0 @4, @s/c 3.0.0-rc.1 @5",
    ),
    (
        "go.mod",
        "module m\nrequire (\n\tx.io/a v1.0.0\n\tx.io/b v1.0.0 // indirect\n)\nexclude x.io/c v1.0.0\n"
        "replace x.io/b => x.io/b v1.1.0\n",
        "x.io/a v1.0.0 @3, x.io/b v1.1.0 @7",
    ),
    (
        "Cargo.toml",
        '[features]\na = []\n[dependencies]\na = "1"\nb = {package = "c", version = "=2.0.0"}\n'
        '[target.x.dependencies.d]\noptional = true\nversion = "0.3"\n',
        "a 1 @4, c 2.0.0 @5, d 0.3 @8",
    ),
    (
        "Cargo.lock",
        '[[package]]\nname = "own"\nversion = "1.0.0"\n'
        '[[package]]\nname = "a"\nversion = "2.0.0"\nsource = "registry+r"\n',
        "a 2.0.0 @6",
    ),
    (
        "pom.xml",
        '<?xml version="1.0" encoding="UTF-16"?><project xmlns="urn:pom">\n<properties><v>2.1</v></properties>\n'
        "<dependencies><!-- no -->\n<dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version>"
        "</dependency>\n<dependency><groupId>g</groupId><artifactId>b</artifactId></dependency></dependencies></project>",
        "g:a 2.1 @2, g:b  @5",
    ),
]


@pytest.mark.parametrize(("path", "text", "expected"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_readers(path, text, expected):
    listing = parse_listing(text, format_of(path))
    packages = [package for group in listing.packages.values() for package in group]
    assert listing.problem is None
    assert ", ".join(f"{p.name} {p.version or p.wanted} @{p.line}" for p in packages) == expected


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.integers(0, 250), st.integers(0, 12), st.text('\n"[]{}()=:,@ 1a\\<>', max_size=4))
def test_a_damaged_file_is_read_or_refused(sample, start, length, junk):
    text = sample[1][:start] + junk + sample[1][start + length :]
    listing = parse_listing(text, format_of(sample[0]))
    assert not (listing.problem and listing.packages)
    for package in [package for group in listing.packages.values() for package in group]:
        assert 1 <= package.line <= text.count("\n") + 1
        assert newest_major(package.wanted) != ()


@pytest.mark.parametrize(
    ("expected", "ranges"),
    [
        (
            (2,),
            [
                "^2.1.0",
                "~2.1",
                "2.x",
                "~=2.1",
                "==2.*",
                ">=1,<3",
                ">= 1, < 2.5",
                "^1 || ^2",
                "1 - 2",
                "[1,3)",
                "v2.0.0",
            ],
        ),
        ((0, 4), ["^0.4.1", "0.4", ">=0.2,<0.5", "<=0.4.9"]),
        ((0,), ["<1", "0.x"]),
        (None, ["", "*", ">=2", ">= 2", ">=2,!=3.1", "latest", "[1,)", "^1 || >=3", "${v2}"]),
    ],
)
def test_newest_major(expected, ranges):
    assert {wanted: newest_major(wanted) for wanted in ranges} == dict.fromkeys(ranges, expected)


def test_which_files_are_manifests():
    assert all(map(format_of, ["dev-requirements.txt", "a/requirements/test.in", "requirements_dev.txt"]))
    assert not any(map(format_of, ["requirements.md", "node_modules/a/package.json", "a/testdata/go.mod"]))
    assert [project_folder(p) for p in ("go.mod", "a/requirements/b.txt", "my-requirements/go.mod")] == [
        "",
        "a/",
        "my-requirements/",
    ]
