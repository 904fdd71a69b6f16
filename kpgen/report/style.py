from kpgen.report.plotting import COLOURS, PAGE, canvas, save  # noqa: F401
