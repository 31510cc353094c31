"""What holds for the page's scripts as files. `make lint` checks their types."""

import re
from graphlib import TopologicalSorter

from tests.support.project import CHECKOUT


def test_the_scripts_import_one_way_and_main_reaches_them_all():
    imports = {
        script.name: set(re.findall(r'(?:from|import) "\./([\w.]+)"', script.read_text()))
        for script in (CHECKOUT / "axdup/web/static").glob("*.js")
    }
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the scripts
    assert imports.keys() - set().union(*imports.values()) == {"main.js"}
