"""Prices and limits of hosted models, from the data that ships with genai-prices."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot

from coalboard.backends import names
from coalboard.backends.endpoint import Endpoint
from coalboard.backends.options import FREE, ModelOptions
from coalboard.domain.models import ModelInfo, Price

_UNLISTED_CONTEXT = 128_000
PLAIN_OUTPUT = 4_096
# Hidden reasoning counts against the output limit, and a reply has to fit after it.
THINKING_OUTPUT = 16_384
_PRICE_HORIZON_HOURS = 24


@dataclass(frozen=True)
class ListedModel:
    """A model's entry in the price catalogue."""

    provider: types.Provider
    model: types.ModelInfo

    def highest_price(self, context_tokens: int) -> Price | None:
        """Returns the highest rates within a day, with cache writes, tiers and peak hours."""
        now = datetime.now(UTC)
        hours = range(_PRICE_HORIZON_HOURS + 1)
        tariffs = [self.model.get_prices(now + timedelta(hours=hour)) for hour in hours]

        def highest(*names: str) -> Decimal | None:
            prices = [vars(tariff).get(name) for tariff in tariffs for name in names]
            rates = [rate for price in prices for rate in _rates(price, context_tokens)]
            return max(rates, default=None)

        reading = highest("input_mtok", "cache_write_mtok")
        writing = highest("output_mtok", "output_reasoning_mtok")
        return None if reading is None or writing is None else Price(reading, writing)

    def cost(self, usage: types.AbstractUsage) -> Decimal | None:
        """Returns the exact price of one call in dollars, cache discounts included."""
        try:
            return self.model.calc_price(usage, self.provider).total_price
        except ValueError:  # The counts contradict each other.
            return None


def look_up(
    vendor: str, name: str, endpoint: Endpoint, options: ModelOptions
) -> tuple[ModelInfo, ListedModel | None]:
    """Returns a hosted model's limits, and its listing if that is what prices its calls."""
    listing = find_listing(vendor, name, endpoint.url)
    window = listing.model.context_window if listing else None
    context = options.context_tokens or window or _UNLISTED_CONTEXT
    # The price has to hold for any prompt that the service would accept.
    listed = listing.highest_price(max(context, window) if window else 2**63) if listing else None
    price = options.price or listed
    # A longer reply reserves more money, so a nickname gets one only after it is seen to think.
    thinks = names.may_think(name) and (endpoint.is_azure or not names.is_nickname(name))
    info = ModelInfo(
        name=":".join(filter(None, (vendor, name))),
        context_tokens=context,
        max_output=min(THINKING_OUTPUT if thinks else PLAIN_OUTPUT, context // 4),
        price=price,
        # A loopback server may be a proxy for a paid one, so only the user can call it free.
        paid=not (endpoint.is_loopback and price == FREE) or names.is_ollama_cloud(name),
    )
    return info, listing if listed and not options.price else None


def find_listing(vendor: str, name: str, url: str | None = None) -> ListedModel | None:
    """Returns a model's entry for the service at `url` if that is known, else its maker's."""
    snapshot = get_snapshot()
    provider = None
    with suppress(LookupError):
        provider = snapshot.find_provider(None, None, url)
    for listed_as in (name, names.PRICED_AS.get(name, name)):
        with suppress(LookupError):
            return ListedModel(
                *snapshot.find_provider_model(listed_as, provider, vendor or None, None)
            )
    return None


def _rates(price: Decimal | types.TieredPrices | None, context_tokens: int) -> list[Decimal]:
    if isinstance(price, types.TieredPrices):
        return [price.base, *(tier.price for tier in price.tiers if tier.start < context_tokens)]
    return [] if price is None else [price]
