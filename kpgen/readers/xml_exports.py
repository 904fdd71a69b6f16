"""Read PubMed's and EndNote's XML, a record at a time. The parser fetches no DTD and no external entity."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from kpgen.readers.columns import NoText
from kpgen.readers.decoding import File

# Each column's paths. The columns are those of the same database's tagged export.
_PUBMED = {
    "PMID": ["*/PMID"],
    "TI": ["*/Article/ArticleTitle", "BookDocument/ArticleTitle"],
    "BTI": ["BookDocument/Book/BookTitle"],
    "AB": ["*/Article/Abstract/AbstractText", "BookDocument/Abstract/AbstractText"],
    "FAU": ["*/Article/AuthorList/Author", "BookDocument/AuthorList/Author"],
    "JT": ["*/Article/Journal/Title"],
    "DP": ["*/Article/Journal/JournalIssue/PubDate", "BookDocument/Book/PubDate"],
    "VI": ["*/Article/Journal/JournalIssue/Volume"],
    "IP": ["*/Article/Journal/JournalIssue/Issue"],
    "PG": ["*/Article/Pagination/MedlinePgn"],
    "LA": ["*/Article/Language", "BookDocument/Language"],
    "PT": ["*/Article/PublicationTypeList/PublicationType"],
    "LID": ["*/Article/ELocationID[@EIdType='doi']"],
    "AID": ["*/ArticleIdList/ArticleId[@IdType='doi']"],
    "OT": ["*/KeywordList/Keyword"],
    "MH": ["*/MeshHeadingList/MeshHeading/DescriptorName"],
}
_ENDNOTE = {
    "Record Number": ["rec-number"],
    "Author": ["contributors/authors/author"],
    "Title": ["titles/title"],
    "Secondary Title": ["titles/secondary-title"],
    "Year": ["dates/year"],
    "Date": ["dates/pub-dates/date"],
    "Volume": ["volume"],
    "Issue": ["number"],
    "Pages": ["pages"],
    "Publisher": ["publisher"],
    "ISBN/ISSN": ["isbn"],
    "Abstract": ["abstract"],
    "Keywords": ["keywords/keyword"],
    "DOI": ["electronic-resource-num"],
    "Accession Number": ["accession-num"],
    "Label": ["label"],
    "Language": ["language"],
    "URL": ["urls/related-urls/url"],
    "Notes": ["notes"],
}
# By the names of a record's parent and of the record.
_RECORDS = {
    ("PubmedArticleSet", "PubmedArticle"): _PUBMED,
    ("PubmedArticleSet", "PubmedBookArticle"): _PUBMED,
    ("records", "record"): _ENDNOTE,
}
_ROOTS = ("PubmedArticleSet", "xml", "records")


def xml_records(file: File) -> Iterator[dict[str, str]]:
    """Each record, without the fields that it lacks."""
    events = _events(file)
    advice = "Only PubMed's and EndNote's XML can be read. Export the records as RIS or CSV."
    try:
        _, root = next(events)
    except ValueError as error:
        raise NoText(f"{error} {advice}") from None
    if root.tag not in _ROOTS:
        raise NoText(f"{file} is XML with the root <{root.tag}>. {advice}")
    parents = [root]
    for event, element in events:
        if event == "start":
            parents.append(element)
            continue
        parents.pop()
        if parents and (columns := _RECORDS.get((parents[-1].tag, element.tag))):
            values = {name: _value(element, name, paths) for name, paths in columns.items()}
            yield {name: value for name, value in values.items() if value}
            parents[-1].remove(element)


def _events(file: File) -> Iterator[tuple[str, Element]]:
    parser: XMLPullParser = XMLPullParser(["start", "end"])
    try:
        for part in file.lines() if file.encoding else file.blocks():  # XML declares its own encoding
            parser.feed(part)
            yield from parser.read_events()  # type: ignore[misc]
        parser.close()
        yield from parser.read_events()  # type: ignore[misc]
    except (ParseError, LookupError) as error:
        raise ValueError(f"{file} is not whole, self-contained XML ({error}).") from None


def _value(record: Element, column: str, paths: list[str]) -> str:
    texts = (" ".join(_text(element).split()) for path in paths for element in record.iterfind(path))
    return (" " if column == "AB" else "; ").join(filter(None, texts))


def _text(element: Element) -> str:
    if element.tag == "Author":
        return ", ".join(filter(None, map(element.findtext, ("LastName", "ForeName", "CollectiveName"))))
    text = (" " if element.tag == "PubDate" else "").join(element.itertext())
    label = element.get("Label", "UNLABELLED")  # of a structured abstract's part
    return text if label == "UNLABELLED" else f"{label}: {text}"
