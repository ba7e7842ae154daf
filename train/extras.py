"""Says what to install when training's dependencies are absent."""

from collections.abc import Iterator
from contextlib import contextmanager

from edge.errors import HearsceneError


@contextmanager
def needs_train_extra() -> Iterator[None]:
    """Wrap imports of torch and its kin in this, and nothing else."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise HearsceneError(
            f'{error.name} is not installed. In the hearscene folder, run: pip install ".[train]"'
        ) from error
    except (ImportError, OSError) as error:
        raise HearsceneError(
            f"the training libraries do not load: {error}. A CPU-only torch needs torchaudio from "
            'the same package index; or, in a fresh venv, run: pip install ".[train]"'
        ) from error
