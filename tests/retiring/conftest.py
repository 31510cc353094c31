from tests.support.memory import in_memory  # noqa: F401
