import os
import signal

import pytest

pytest_plugins = ["daemon_fixtures"]

# A background job or nohup starts with these ignored, and the tests send them.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in signal.SIGQUIT, signal.SIGHUP:
    signal.signal(number, signal.SIG_DFL)


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("deploy") and "GAMMAD_TEST_DEPLOY" not in os.environ:
        pytest.skip("tests/run.sh --deploy turns it on")
