"""Protobuf's own serialising calls fail in silence, so only schema/serialize.h makes them."""

import re

from harness.server import ROOT


def test_every_serialisation_is_checked():
    unchecked = re.compile(r"\b(Serialize(Partial)?(As|To)|Append(Partial)?To)(String|Array)\(")
    sources = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".h", ".cpp")]
    assert [path.name for path in sources if unchecked.search(path.read_text())] == ["serialize.h"]
