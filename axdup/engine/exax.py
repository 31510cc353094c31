"""Names for the values that ExAx hands to methods and build scripts. It has no annotations."""

from typing import Any, TypeAlias

Job: TypeAlias = Any
Urd: TypeAlias = Any
DatasetWriter: TypeAlias = Any
Injected: TypeAlias = Any  # `options`, `jobs` and `datasets`, which ExAx replaces in each job
Build: TypeAlias = Any  # `urd.build` or `subjobs.build`
