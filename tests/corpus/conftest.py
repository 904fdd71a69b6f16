import pytest
import xlsxwriter

import kpgen


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, or a workbook's rows by sheet name, and give the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
                for title, rows in content.items():
                    sheet = book.add_worksheet(title)
                    for at, row in enumerate(rows):
                        sheet.write_row(at, 0, row)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """The id, title, abstract and gold of each document in such a file."""

    def read(name, content, **columns):
        docs = kpgen.load(write(name, content), **columns)
        return docs[["id", "title", "abstract", "keyphrases"]].values.tolist()

    return read
