"""Whether an optional library is there."""

import sys
from types import ModuleType

from axdup.model.extras import is_installed


def test_a_library_that_another_thread_is_importing_is_installed(monkeypatch):
    # This is what OpenCV leaves there while its native part starts: a module with no spec.
    monkeypatch.setitem(sys.modules, "cv2", ModuleType("cv2"))
    assert is_installed("similar")
