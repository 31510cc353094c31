"""The ExAx layer: build scripts (`build*.py`) and methods (`a_*.py`)."""
