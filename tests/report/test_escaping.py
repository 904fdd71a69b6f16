from kpgen.report.escaping import latex, spreadsheet


def test_greek_accents_and_unknown_characters():
    assert latex("TNF-α, cafe\u0301, 中") == r"TNF-$\alpha$, café, {[}U+4E2D]"


def test_any_character_compiles(pdflatex):
    points = [*range(0x530), *range(0x1E00, 0x2300), 0x1F600]
    pdflatex("\n".join(latex(chr(point)) for point in points), packages="booktabs")


def test_only_text_is_guarded_in_a_spreadsheet():
    for formula in ("-1+2", " =A1", "@A1", "+A1", "\tA1", "\r=A1"):
        assert spreadsheet(formula) == f"'{formula}"
    for harmless in (-1.5, "-3.5", "+44", "-", "a=b", ""):
        assert spreadsheet(harmless) == harmless
