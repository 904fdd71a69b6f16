from itertools import groupby

import pytest

from kpgen.studies.experiments import Parameters
from kpgen.studies.mohan2025.grid import read_grid


def test_the_paper_grid_has_the_papers_settings():
    grid = read_grid("paper")
    assert len(grid.cells) == 3 * 5 * 6 + 2 * 5  # models, datasets and prompts; beams for the open models
    assert (grid.convention, grid.subset) == ("mohan2025", 2000)
    assert {(cell.model_label, cell.model.prefill, cell.limit) for cell in grid.cells} == {
        ("Llama-3", "[", None),
        ("Phi-3", "[", None),
        ("GPT-4o", "", 2000),
    }
    assert {(cell.stop_loops, cell.temperature, cell.max_tokens) for cell in grid.cells} == {
        (False, 0.8, 500)
    }
    assert {cell.n for cell in grid.cells if cell.prompt == "baseline"} == {10}
    assert {cell.dataset for cell in grid.cells if cell.benchmark == "krapivin"} == {"krapivin-tokenized"}
    loaded = [label for label, _ in groupby(cell.model_label for cell in grid.cells)]
    assert loaded == ["Llama-3", "Phi-3", "GPT-4o"]


def test_the_other_shipped_grids():
    laptop = read_grid("laptop").cells
    assert len(laptop) == 4 * 6 + 4
    assert {(cell.limit, cell.n) for cell in laptop} == {(100, 10), (100, 1)}
    assert [cell.n for cell in read_grid("sample").cells] == [10, 1, 1, 1, 1, 1, 10]


def test_axes_multiply_and_a_lone_value_is_a_list(grid_file):
    cells = read_grid(grid_file(temperatures=[0.5, 1], seeds=[0, 1, 2], prompts="order")).cells
    assert [cell.model_label for cell in cells] == ["small, T=0.5"] * 3 + ["small, T=1"] * 3


def test_our_wording_of_the_prompts_has_its_own_rows_and_baseline(grid_file):
    cells = read_grid(grid_file(prompts=["baseline", "topics", "topics-order"])).cells
    assert [(cell.model_label, cell.row("Baseline")) for cell in cells] == [
        ("small", "Baseline"),
        ("small (topics prompt)", "Baseline"),
        ("small (topics prompt)", "Order Control"),
    ]


def test_more_samples_of_a_cell_replace_fewer(grid_file):
    cells = read_grid(
        grid_file(prompts=["baseline", "order"], n=1, also=[{"prompts": "baseline", "n": 5}])
    ).cells
    assert [(cell.prompt, cell.n) for cell in cells] == [("baseline", 5), ("order", 1)]


def test_a_folder_of_records_is_found_beside_the_grid_and_fast_is_labelled(grid_file, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.csv").write_text("Abstract,Subjects\nTides rise.,tides")
    models = ["small", {"name": "small", "mode": "fast"}]
    exact, fast = read_grid(grid_file(datasets={"name": "mine", "gold": "Subjects"}, models=models)).cells
    assert (exact.documents()["keyphrases"].tolist(), fast.model_label) == ([["tides"]], "small (fast)")


def test_a_prompt_is_found_beside_the_grid_and_its_words_name_the_run(grid_file, tmp_path):
    path, folders = grid_file(prompts=["mine.txt"]), []
    for words in ("List: {abstract}", "Name: {abstract}"):
        (tmp_path / "mine.txt").write_text(words)
        folders.append(Parameters(grid=path).folder)
    assert read_grid(path).cells[0].row("Baseline") == "Prompt mine.txt"
    assert folders[0] != folders[1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 1}, "Did you mean 'seeds'"),
        ({"models": [{"name": "m", "prefil": "["}]}, "Did you mean 'prefill'"),
        ({"also": [{"convention": "standard"}]}, "no setting called 'convention'"),
        ({"prompts": ["lenght"]}, "Did you mean 'length'"),
        ({"datasets": ["inspek"]}, "Did you mean 'inspec'"),
        ({"datasets": [{"name": "inspec", "split": "dev"}]}, "split of inspec"),
        ({"n": 0}, "n: .* not 0"),
        ({"n": True}, "n: .* not True"),
        ({"temperatures": [-1]}, "temperatures.0"),
        ({"seeds": []}, "seeds: .* at least 1"),
        ({"examples": 2, "examples_from": "train"}, "split of sample called 'train'"),
        ({"models": [{"name": "m", "backend": "openai"}], "search": "beam"}, "needs the local back end"),
        ({"models": [{"name": "m", "backend": "openai", "mode": "fast"}]}, "fast mode needs the local"),
        ({"models": ["a/small", "b/small"]}, "own `label`"),
        ({"models": [{"name": "m", "samples": "none.jsonl"}]}, "no file .*none.jsonl"),
        ({"models": [{"name": "m", "samples": __file__}], "seeds": [0, 1]}, "samples of both"),
        ({"also": [{"max_tokens": 9}]}, "two different cells"),
        ({"also": [{"prompts": "order", "limit": 5}]}, "limit of 'sample'"),
    ],
)
def test_a_wrong_grid_is_refused_by_name(grid_file, settings, message):
    with pytest.raises(ValueError, match=message):
        read_grid(grid_file(**settings))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected settings"),
        ("n: 1\nn: 2", "'n' is set twice"),
        ("models: [a", "line 1"),
        ("n: 1", "models"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, text, message):
    (tmp_path / "grid.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_grid(tmp_path / "grid.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "grid.yaml").write_bytes("models: [é]\r\ndatasets: sample\r\n".encode(encoding))
    assert read_grid(tmp_path / "grid.yaml").cells[0].model.name == "é"
