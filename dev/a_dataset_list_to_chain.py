from axdup.engine.exax import Injected

description = """
Link a list of datasets into one chain, without copying their data.

The chain ends in this job's default dataset.
"""

depend_extra = ("axdup.b3",)

datasets: Injected = (["source"],)


def synthesis() -> None:
    previous = None
    for number, dataset in enumerate(datasets.source, 1):
        name = "default" if number == len(datasets.source) else str(number)
        previous = dataset.link_to_here(name, override_previous=previous)
