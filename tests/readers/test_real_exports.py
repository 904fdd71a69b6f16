"""Real exports, which may not be redistributed. The counts were checked against the raw files."""

import pytest

import kpgen

# Records, and how many have an id, an abstract, a DOI and keywords. All have a title and a year.
COUNTS = {
    "cochrane.txt": (151, 151, 137, 135, 136),
    "ebsco.ris": (41, 41, 41, 41, 40),
    "embase.csv": (6, 0, 6, 6, 6),
    "endnote.enw": (1, 0, 0, 0, 1),
    "endnote.xml": (1, 1, 1, 1, 1),
    "gambling-scopus.ris": (255, 253, 237, 253, 224),
    "ieee.csv": (100, 100, 100, 97, 81),
    "late-type.ris": (17, 17, 17, 17, 1),
    "lens.csv": (8, 8, 8, 8, 8),
    "openalex.csv": (8, 8, 5, 8, 0),
    "ovid-medline.ris": (84, 84, 84, 84, 71),
    "ovid.txt": (1, 1, 1, 1, 1),
    "proquest.txt": (100, 100, 100, 0, 100),
    "pubmed.nbib": (104, 104, 96, 104, 71),
    "pubmed.ris": (46, 45, 46, 45, 46),
    "pubmed.txt": (10, 10, 10, 10, 6),
    "pubmed.xml": (1, 1, 0, 0, 0),
    "scopus-wide-rows.csv": (58, 58, 58, 44, 35),
    "scopus.bib": (24, 24, 24, 22, 21),
    "scopus.csv": (8, 8, 8, 8, 8),
    "springer.csv": (1000, 1000, 0, 1000, 0),
    "wos.bib": (210, 210, 184, 178, 159),
    "wos.isi": (34, 34, 12, 19, 3),
    "wos.txt": (50, 50, 49, 47, 24),
    "zotero.ris": (6, 6, 6, 6, 3),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", COUNTS)
def test_every_record_has_what_the_file_shows(shared, name):
    docs = kpgen.load(shared / "exports" / f"{name}.gz")
    filled = (
        sum(map(bool, docs.get(column, ()))) for column in ("source_id", "abstract", "doi", "keyphrases")
    )
    assert (len(docs), *filled) == COUNTS[name]
    assert all(docs["title"]) and docs["year"].notna().all() and docs["year"].between(1970, 2026).all()
    assert not [phrase for gold in docs["keyphrases"] for phrase in gold if "*" in phrase or "\n" in phrase]
