import pytest

import kpgen

PUBMED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "missing.dtd">
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
<Journal><JournalIssue><PubDate><Year>2021</Year><Month>03</Month></PubDate></JournalIssue></Journal>
<ArticleTitle>Roots of <i>Hordeum</i></ArticleTitle>
<Abstract><AbstractText Label="AIM">Café.</AbstractText><AbstractText>It grows.</AbstractText></Abstract>
</Article><CommentsCorrectionsList><CommentsCorrections><PMID>1</PMID></CommentsCorrections>
</CommentsCorrectionsList><KeywordList><Keyword>barley</Keyword><Keyword>soil</Keyword></KeywordList>
<MeshHeadingList><MeshHeading><DescriptorName>Roots, Deep</DescriptorName></MeshHeading></MeshHeadingList>
</MedlineCitation><PubmedData><ReferenceList><Reference><ArticleIdList>
<ArticleId IdType="doi">10.1000/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
<ArticleIdList><ArticleId IdType="doi">10.1000/x</ArticleId></ArticleIdList></PubmedData></PubmedArticle>
<PubmedBookArticle><BookDocument><PMID>8</PMID><Book><BookTitle>Tides</BookTitle>
<PubDate><Year>1999</Year></PubDate></Book></BookDocument></PubmedBookArticle></PubmedArticleSet>
""".encode("latin-1")
ENDNOTE = """<xml><records><record><rec-number>7</rec-number>
<titles><title><style>Roots of </style><style face="italic">Hordeum</style></title>
<secondary-title>Crops</secondary-title></titles><dates><year><style>2021</style></year></dates>
<keywords><keyword><style>barley</style></keyword><keyword>soil</keyword></keywords>
<abstract>AIM: Café.&#xD;It grows.</abstract><electronic-resource-num>10.1000/x</electronic-resource-num>
</record><record><rec-number>8</rec-number><titles><title>Tides</title></titles>
<dates><year>1999</year></dates></record></records></xml>"""


@pytest.mark.parametrize(("name", "content"), [("p.xml", PUBMED), ("e.xml", ENDNOTE), ("e.txt", ENDNOTE)])
def test_articles_and_books(write, name, content):
    docs = kpgen.load(write(name, content))
    assert docs[["id", "title", "abstract", "keyphrases", "year", "doi"]].values.tolist() == [
        ["7", "Roots of Hordeum", "AIM: Café. It grows.", ["barley", "soil"], 2021, "10.1000/x"],
        ["8", "Tides", "", [], 1999, ""],
    ]


def test_mesh_can_be_the_gold(read):
    assert read("d.xml", PUBMED, gold="MH")[0][3] == ["Roots, Deep"]


def test_an_external_entity_is_not_read(read, write):
    other = write("other.txt", "private")
    declared = f'<!DOCTYPE xml [<!ENTITY other SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(ValueError, match="self-contained") as error:
        read("d.xml", declared + ENDNOTE.replace("Tides", "&other;"))
    assert "private" not in str(error.value)


def test_a_cut_file_is_refused(read):
    with pytest.raises(ValueError, match="not whole"):
        read("d.xml", ENDNOTE[:-30])


def test_other_xml_is_refused_by_name_and_skipped_in_a_folder(write, tmp_path):
    with pytest.raises(ValueError, match="root <mods>"):
        kpgen.load(write("a.xml", "<mods/>"))
    write("b.xml", "")
    write("c.xml", ENDNOTE)
    with pytest.warns(UserWarning, match="Skipped"):
        assert len(kpgen.load(tmp_path)) == 2
