from kpgen.extraction.pos.collection import check_lengths  # noqa: F401
