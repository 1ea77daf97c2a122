import asyncio
import inspect

import pytest

from tests.room.rig import RATE, Ear, Mosquitto


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run `async def` tests, and fail them on whatever asyncio would only have logged."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    complaints = []
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.get_loop().set_exception_handler(lambda loop, context: complaints.append(context))
        runner.run(pyfuncitem.obj(*map(pyfuncitem.funcargs.get, inspect.signature(pyfuncitem.obj).parameters)))
    assert not complaints
    return True


@pytest.fixture(scope="session")
def speech(demo_audio):
    """The demo's first speaker, who is still talking at the end."""
    return demo_audio[: 6 * RATE]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "session"


@pytest.fixture
def mosquitto(program, tmp_path):
    """Not started yet."""
    broker = Mosquitto(program("mosquitto"), tmp_path)
    yield broker
    broker.stop()


@pytest.fixture
def ears():
    """Makes subscribers, and closes them afterwards."""
    made = []

    def make(*arguments, **options):
        made.append(Ear(*arguments, **options))
        return made[-1]

    yield make
    for ear in made:
        ear.close()
