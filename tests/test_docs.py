import glob
import re
import shlex
import shutil

import pytest

from pairsift.cli.main import main, read_settings
from pairsift.cli.options import read_config
from pairsift.data_schemas.columns import Reason
from pairsift.data_schemas.features import FEATURES
from pairsift.data_schemas.settings import FilterSettings
from tests.helpers import EXAMPLE

DOCS = EXAMPLE.parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE.parent, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", blocks("python.md", "python"), ids=lambda code: code[:40])
def test_python_snippets(code):
    assert "assert" in code
    exec(code, {"__name__": "snippet"})


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    found = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("pairsift ")]
    return [[path for it in line for path in sorted(glob.glob(it)) or [it]] for line in found]


@pytest.mark.parametrize("page", ["filtering.md", "evaluation.md", "runners/dask.md"])
def test_commands_on_the_examples_run(page):
    lines = [
        it for it in commands(page) if it[0] in ("select", "explain") or "examples/" in str(it)
    ]
    assert lines and [main(line) for line in lines] == [0] * len(lines)


@pytest.mark.parametrize(
    "page", [*DOCS.rglob("*.md"), DOCS.parent / "README.md"], ids=lambda it: it.name
)
def test_every_command_has_valid_options_and_every_link_a_target(page):
    for line in commands(page):
        if "yisi.config" not in line:
            assert read_settings(line)[0].model_fields_set
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (target := page.parent / path if path else page).exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in titles]


def test_the_config_file(tmp_path):
    (tmp_path / "c.toml").write_text(blocks("filtering.md", "toml")[0])
    assert FilterSettings.parse(out="run", **read_config("c.toml")).words == 10_000_000


def test_every_feature_and_reason_is_described():
    text = "".join(
        (DOCS / page).read_text("utf-8") for page in ("methods.md", "filtering.md", "formats.md")
    )
    assert [
        name for name in [*FEATURES, *(it.name for it in Reason if it)] if f"`{name}`" not in text
    ] == []
