"""Dependencies point one way. Cargo sees to that between crates, and this does between the folders of one."""

import re

import pytest
from support.system import ROOT

SOURCES = sorted(file.parent for file in ROOT.glob("[bm]*/**/src/lib.rs"))
# They stand in for the machine in tests, and so are on both sides of what they test.
TEST_DOUBLES = {"fake", "sim", "testing"}


def imports(source):
    """What each folder or file directly in `source` takes from the others, also by way of lib.rs."""
    modules = {path.stem for path in source.iterdir()} - {"lib", "main", "bin"} - TEST_DOUBLES
    exported = re.findall(r"^pub use (?:self::|crate::)?(\w+)::(.*?);", (source / "lib.rs").read_text(), re.M | re.S)
    home = {name: module for module, names in exported for name in re.findall(r"\w+", names)}
    graph = {module: set() for module in modules}
    for module in modules:
        for file in [*source.glob(f"{module}.rs"), *source.glob(f"{module}/**/*.rs")]:
            code = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests {")[0])
            for one, several in re.findall(r"\bcrate::(?:(\w+)|\{([^}]*))", "" if file.stem == "tests" else code):
                names = re.findall(r"(?<![\w:])\w+", one or several)
                graph[module] |= {name if name in modules else home.get(name) for name in names} & modules - {module}
    return graph


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.parent.name)
def test_no_folder_is_part_of_a_cycle(source):
    graph = imports(source)
    for folder in (module for module in graph if (source / module).is_dir()):
        reached, path = {}, [folder]
        while path:
            module = path.pop()
            path += graph[module] - reached.keys()
            reached |= {other: module for other in graph[module] - reached.keys()}
        assert folder not in reached, f"{folder} comes back to itself from {reached[folder]}"


def test_the_search_sees_imports():
    graph = imports(ROOT / "broker/core/src")
    assert {"shard", "resources"} <= graph["server"] and "queue" in graph["topology"]
