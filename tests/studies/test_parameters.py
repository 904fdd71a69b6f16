import pytest
from pydantic import PositiveInt

from kpgen.studies.parameters import ConventionName, Dataset, StudyParameters


class Toy(StudyParameters):
    study = "toy"
    dataset: Dataset = "sample"
    limit: PositiveInt | None = None
    temperature: float = 0.8
    loops: bool = True
    name: str = ""
    examples: int | str = 0
    seeds: tuple[int, ...] = (0,)
    languages: list[str] | None = None
    convention: ConventionName = "standard"


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("loops", "false", False),
        ("limit", "None", None),
        ("limit", "5", 5),
        ("temperature", "1e-3", 0.001),
        ("name", "007", "007"),
        ("name", "none", "none"),
        ("examples", "3", 3),
        ("examples", "inspec", "inspec"),
        ("seeds", "1, 2", (1, 2)),
        ("seeds", 3, (3,)),
        ("languages", "[no, 010]", ["no", "010"]),
    ],
)
def test_text_is_read_by_the_type_of_its_field(name, given, meant):
    parameters = Toy.check({name: given})
    assert getattr(parameters, name) == meant
    assert Toy.check(parameters.model_dump(mode="json")).folder == parameters.folder


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"limt": 5}, "Did you mean 'limit'"),
        ({"limit": "ten"}, "parameter limit: should be a valid integer.*not 'ten'"),
        ({"limit": 0}, "greater than 0"),
        ({"limit": True}, "parameter limit: True is not"),
        ({"temperature": "nan"}, "finite"),
        ({"loops": "maybe"}, "valid boolean"),
        ({"name": 7}, "with -r"),
        ({"seeds": "[1"}, "Write a list as"),
        ({"convention": "standart"}, "Did you mean 'standard'"),
        ({"dataset": "inspect"}, "Did you mean 'inspec'"),
    ],
)
def test_a_bad_parameter_is_one_line(values, message):
    with pytest.raises(ValueError, match=message) as error:
        Toy.check(values)
    assert "\n" not in str(error.value)


def test_the_folder_is_readable_and_depends_on_values_not_spelling(tmp_path):
    folder = Toy.check({"limit": "5", "name": "org/My Model:1", "out": tmp_path}).folder
    assert (folder.parent, folder.name[:-10]) == (tmp_path, "toy_limit-5_name-My-Model-1_")
    assert Toy.check({"name": "org/My Model:1", "limit": 5, "loops": "true"}).folder.name == folder.name
    assert Toy.check({"name": "other/My Model:1", "limit": 5}).folder.name != folder.name


@pytest.mark.parametrize(
    "name", ["../../x", "x" * 5000, "~nobody-at-all/x", "a\0b", 'con<>:"|?*'], ids=range(5)
)
def test_any_text_gives_a_short_folder_inside_out(tmp_path, name):
    folder = Toy.check({"name": name, "out": tmp_path}).folder
    folder.mkdir()
    assert folder.parent == tmp_path
    assert len(folder.name) <= 75


@pytest.mark.parametrize("file", ["", "config.json"])
def test_a_changed_file_or_model_folder_is_another_run(tmp_path, file):
    folders = []
    for content in ("one", "another"):
        (tmp_path / "config.json").write_text(content)
        folders += [Toy.check({"languages": [str(tmp_path / file)]}).folder for _ in range(2)]
    assert folders[0] == folders[1] != folders[2] == folders[3]


def test_a_folder_of_records_is_known_by_its_files_and_holds_no_results(tmp_path):
    records, folders = tmp_path / "records" / "2024", []
    records.mkdir(parents=True)
    for name, text in [("a.txt", "Tides"), ("a.txt", "Dunes"), ("b.txt", "Bees"), ("picture.png", "")]:
        (records / name).write_text(text)
        folders.append(Toy.check({"dataset": records.parent}).folder)
    assert len(set(folders)) == 3 and folders[2] == folders[3]
    with pytest.raises(ValueError, match="would be read as part of"):
        Toy.check({"dataset": records.parent, "out": records}).folder.mkdir()


def test_other_data_under_the_same_name_is_another_run(tmp_path, monkeypatch):
    downloaded = Toy.check({"dataset": "kp20k"}).folder
    monkeypatch.setenv("KPGEN_DATA", str(tmp_path))
    assert Toy.check({"dataset": "kp20k"}).folder != downloaded
