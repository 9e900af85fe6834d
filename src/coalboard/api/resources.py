"""The models and the sandbox, opened when first needed and shared between runs."""

import threading
from collections.abc import Callable
from typing import Self

from coalboard.backends import ModelOptions, open_model
from coalboard.config import Settings
from coalboard.domain.models import Model, Price
from coalboard.errors import ModelError
from coalboard.sandbox import open_sandbox


class RunResources:
    """Holds the sandbox and the models, and closes them at the end of a `with` block."""

    def __init__(self, settings: Settings, notify: Callable[[str], None] = lambda _: None) -> None:
        self.sandbox = open_sandbox(settings.sandbox)
        self._options = ModelOptions(
            base_url=settings.base_url,
            price=settings.price and Price(*settings.price),
            context_tokens=settings.context,
            offline=settings.offline,
            notify=notify,
        )
        self._models: dict[str, Model | ModelError] = {}
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sandbox.close()
        for model in self._models.values():
            if not isinstance(model, ModelError):
                model.close()

    def model(self, spec: str) -> Model:
        """Returns the open model. If opening it failed once, that error is raised each time."""
        with self._opening:
            if spec not in self._models:
                try:
                    self._models[spec] = open_model(spec, self._options)
                except ModelError as error:
                    self._models[spec] = error
        model = self._models[spec]
        if isinstance(model, ModelError):
            raise ModelError(model.cause, model.mend)
        return model
