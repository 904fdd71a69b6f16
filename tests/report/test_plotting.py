import matplotlib.pyplot as plt

from kpgen.report import plotting


def test_a_figure_is_saved_at_column_width_with_real_fonts_and_literal_dollars(tmp_path):
    with plt.rc_context(plotting.page_style()):
        figure, ax = plt.subplots()
        ax.set_title(r"$\broken{$")
    plotting.save(figure, tmp_path / "v1.5")
    plt.close(figure)
    pdf = (tmp_path / "v1.5.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 216 " in pdf  # 3 inches of 72 points
    assert b"/Type3" not in pdf
    assert (tmp_path / "v1.5.png").read_bytes().startswith(b"\x89PNG")


def test_the_users_settings_win_and_any_number_of_systems_can_be_told_apart():
    with plt.rc_context({"font.size": 11, "axes.prop_cycle": plt.cycler(color=["red", "teal"])}):
        plt.rcParams.update(plotting.page_style())
        assert (plt.rcParams["font.size"], plt.rcParams["pdf.fonttype"]) == (11, 42)
        colours, markers = plotting.palette(range(26)), plotting.markers(range(26))
    assert set(colours.values()) == {"red", "teal"}
    assert len({(colours[name], markers[name]) for name in range(26)}) == 26
