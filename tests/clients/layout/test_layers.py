"""The build refuses an include that goes against cmake/layers.cmake."""

import subprocess

import pytest
from harness.server import ROOT


def check(source, file, included):
    (source / file).parent.mkdir(parents=True)
    (source / file).write_text(f"#include {included}\n")
    command = ["cmake", "-D", f"SOURCE={source}", "-P", ROOT / "cmake/check_layers.cmake"]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("file", "included"),
    [
        ("shard/a.cpp", '"catalog/catalog.h"'),
        ("engine/index/a.h", '"engine/scheduler/b.h"'),
        ("api/oci/stomp/a.h", '"api/common/call.h"'),
        ("server/a.cpp", '"api/sqs/api.h"'),
    ],
)
def test_an_include_may_point_down(tmp_path, file, included):
    assert check(tmp_path, file, included) == (0, "")


@pytest.mark.parametrize(
    ("file", "included", "complaint"),
    [
        ("model/a.h", '"api/sqs/api.h"', "api/sqs/, which is not below model/"),
        ("engine/a.cpp", '"store/log.h"', "store/, which is not below engine/"),
        ("engine/a.cpp", "<store/log.h>", "store/, which is not below engine/"),
        ("api/admin/a.cpp", '"api/sqs/api.h"', "api/sqs/, which is not below api/admin/"),
        ("cli/a.cpp", '"api/sqs/api.h"', "which only server/ may"),
        ("base/a.h", '"../shard/shard.h"', "must name what it includes from src/"),
        ("misc/a.h", "<string>", "is in no layer"),
    ],
)
def test_any_other_fails_and_says_why(tmp_path, file, included, complaint):
    status, output = check(tmp_path, file, included)
    assert status != 0
    assert file in output and complaint in output
