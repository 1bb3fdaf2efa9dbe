import os

import pytest


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("deploy") and "GAMMAD_TEST_DEPLOY" not in os.environ:
        pytest.skip("tests/run.sh --deploy turns it on")
