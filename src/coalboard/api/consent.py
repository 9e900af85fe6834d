"""Shows the bill and asks, before a run may spend money."""

import hashlib
from collections.abc import Mapping

from coalboard.config import Settings
from coalboard.domain.models import ModelInfo
from coalboard.domain.progress import RunObserver
from coalboard.errors import ConsentError, InputError


def obtain_consent(
    models: Mapping[str, ModelInfo], settings: Settings, observer: RunObserver, given: str = ""
) -> str:
    """Returns a digest of the approved bill, or raises ConsentError.

    `given` is the digest of an earlier approval, which holds only for the same bill.
    """
    unpriced = sorted({info.name for info in models.values() if info.price is None})
    if unpriced and settings.max_cost is not None:
        raise InputError(
            f"No price is known for {', '.join(unpriced)}, so --max-cost cannot be enforced.",
            "Give --price IN,OUT in dollars per million tokens, or cap it with --max-tokens.",
        )
    if not any(info.paid for info in models.values()):
        return ""
    bill = _bill(models, settings)
    # The folder is part of it, so that a journal that came with a repository grants nothing.
    digest = hashlib.sha256(f"{settings.root}\n{bill}".encode(errors="replace")).hexdigest()
    if digest != given:
        observer.notify(bill)
        if not (settings.yes or observer.approve("Spend up to these caps?")):
            raise ConsentError(
                "This run may cost money, and that was not approved. Nothing was spent.",
                "Pass --yes (in Python, yes=True) to approve it.",
            )
    return digest


def _bill(models: Mapping[str, ModelInfo], settings: Settings) -> str:
    caps = settings.caps
    lines = ["This run calls a paid model."]
    for info in dict.fromkeys(models.values()):
        seats = ", ".join(seat for seat, each in models.items() if each == info)
        price = info.price
        rate = f"${price.input:f} in, ${price.output:f} out" if price else "price unknown"
        lines.append(f"  {info.name} ({seats}): {rate}{' per million tokens' if price else ''}")
    if settings.base_url:
        lines.append(f"  at {settings.base_url}")
    rates = [max(i.price.input, i.price.output) for i in models.values() if i.price]
    if len(rates) < len(models):
        dollars = "an unknown sum"
    else:
        dollars = f"${min(caps.cost, max(rates) * caps.tokens / 1_000_000):.4g}"
    lines.append(f"At most: {dollars}, {caps.tokens:,} tokens, {caps.seconds:g} s.")
    return "\n".join(lines)
