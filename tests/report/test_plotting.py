from kpgen.report import plotting


def test_a_figure_is_saved_at_column_width_with_real_fonts_and_literal_dollars(tmp_path):
    with plotting.canvas() as (figure, axes):
        axes[0, 0].set_title(r"$\broken{$")
    plotting.save(figure, tmp_path / "v1.5")
    pdf = (tmp_path / "v1.5.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 216 " in pdf  # 3 inches of 72 points
    assert b"/Type3" not in pdf
    assert (tmp_path / "v1.5.png").read_bytes().startswith(b"\x89PNG")
