import re
import shlex
import shutil

import pytest

from pairsift.cli.main import main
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


def test_commands_and_config(tmp_path):
    lines = "".join(blocks("filtering.md", "sh")).splitlines()
    assert [main(shlex.split(line)[1:]) for line in lines] == [0] * 4
    (tmp_path / "c.toml").write_text(blocks("filtering.md", "toml")[0])
    assert FilterSettings.parse(out="run", **read_config("c.toml")).words == 10_000_000


def test_every_feature_and_reason_is_described():
    text = "".join(
        (DOCS / page).read_text("utf-8") for page in ("methods.md", "filtering.md", "formats.md")
    )
    assert [
        name for name in [*FEATURES, *(it.name for it in Reason if it)] if f"`{name}`" not in text
    ] == []
