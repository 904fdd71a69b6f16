"""`python -m kpgen`, for where pip's scripts are not on the PATH."""

from kpgen.cli import main

raise SystemExit(main())
