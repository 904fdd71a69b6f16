import io

import pandas as pd

from kpgen.report.table import Cell, Table

HOSTILE = r"[a]_b & 100% $x$ \input{y} <script> #1 ~^ 中文 α é"


def scores():
    rows = pd.MultiIndex.from_product([["Present", "Absent"], ["one", "ten"]], names=["kind", "method"])
    columns = pd.MultiIndex.from_product([["Inspec"], ["F1@M", "F1@5"]])
    cells = [
        [12.345, Cell(20.0, sd=0.55, bold=True)],
        [None, Cell(-0.01, interval=(-1.0, 2.0), mark="*")],
        [1.0, 2.0],
        [3.0, 4.0],
    ]
    return Table(pd.DataFrame(cells, rows, columns), "Scores", blocks=1)


def test_csv_keeps_precision_and_gives_extras_their_own_columns():
    frame = pd.read_csv(io.StringIO(scores().to_csv()))
    extras = [f"Inspec F1@5 {part}" for part in ("sd", "low", "high", "mark")]
    assert list(frame) == ["kind", "method", "Inspec F1@M", "Inspec F1@5", *extras]
    assert frame["Inspec F1@M"][0] == 12.345
    assert frame[extras[1:]].iloc[1].tolist() == [-1, 2, "*"]


def test_display_rounds_spans_headers_and_dashes_gaps():
    text = scores().to_latex()
    assert r"\multicolumn{2}{c}{Inspec}" in text and r"\cmidrule(lr){2-3}" in text
    assert r"one & 12.3 & \textbf{20.0}\textsubscript{±0.6} \\" in text
    assert r"ten & – & 0.0\textsuperscript{{*}}" in text  # -0.01 is not shown as -0.0
    assert scores().to_html().count("Present") == 1


def test_counts_are_not_given_decimals():
    assert "<td>7</td><td>0.5</td>" in Table(pd.DataFrame({"n": [7], "share": [0.5]})).to_html()


def test_text_stays_text(pdflatex):
    table = Table(pd.DataFrame({HOSTILE: [HOSTILE, "=1+1"]}, index=[HOSTILE, "@sum"]), HOSTILE)
    assert "<script>" not in table.to_html()
    assert table.to_csv().endswith("'@sum,'=1+1\n")
    pdflatex(table.to_latex(), packages="booktabs")


def test_a_large_table_shrinks_to_the_page(pdflatex):
    log = pdflatex(Table(pd.DataFrame(12.3, range(120), range(30))).to_latex() + scores().to_latex())
    assert "Overfull" not in log and "too large" not in log


def test_latex_has_a_label_one_column_where_it_fits_and_the_signature_in_a_comment(tmp_path, pdflatex):
    table = Table(scores().frame, "Scores", blocks=1, signature="docs:5|stem:porter\n\\broken")
    text = table.to_latex(tmp_path / "my scores.tex", caption=r"F$_1$ of \emph{ours}")
    assert text.startswith("% docs:5|stem:porter\n% \\broken\n\\begin{table}")
    assert "\\caption{F$_1$ of \\emph{ours}}\n\\label{tab:my-scores}" in text
    assert "Overfull" not in pdflatex(rf"\twocolumn\setlength{{\linewidth}}{{219pt}}{text}", "booktabs")
    assert r"\begin{table*}" in Table(pd.DataFrame(12.3, range(2), range(12))).to_latex()
