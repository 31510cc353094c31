"""Find duplicate photos and files."""

__all__: list[str] = []
