"""Dividing a cost limit among attempts that run at once, perhaps on other machines."""

from collections.abc import Hashable
from dataclasses import dataclass

from datavet.agents.llm.costs import Meter


@dataclass(frozen=True)
class Share:
    """The money that is reserved for one attempt. No other attempt can spend it."""

    max_cost: float
    dollars: float
    committed_before: float
    """What the attempt had committed when it got this share."""
    is_all_that_is_left: bool

    def meter(self, committed: float) -> Meter:
        """Return a meter for the share, less what a worker that died with it had committed."""
        left = self.dollars - (committed - self.committed_before)
        return Meter(self.max_cost, elsewhere=self.max_cost - left, may_shorten_replies=self.is_all_that_is_left)


class Shares:
    """The part of the limit that is neither spent nor reserved, and what each attempt is known to need."""

    def __init__(self, max_cost: float, spent: float = 0) -> None:
        self._max_cost, self._spent = max_cost, spent
        self._reserved: dict[Hashable, Share] = {}
        self._needs: dict[Hashable, float] = {}

    def reserve(self, attempt: Hashable, committed: float, starting: int) -> Share | None:
        """Return a share for one of `starting` attempts, or None if it must wait for a running one to end."""
        if any(share.is_all_that_is_left for share in self._reserved.values()):
            return None
        free = max(0.0, self._max_cost - self._spent - sum(share.dollars for share in self._reserved.values()))
        wanted = max(free / starting, self._needs.get(attempt, 0))
        if self._reserved and not 0 < wanted <= free:
            return None
        share = Share(self._max_cost, min(wanted, free), committed, not self._reserved and wanted >= free)
        self._reserved[attempt] = share
        return share

    def settle(self, attempt: Hashable, committed: float | None, next_call: float | None) -> Share:
        """Return an ended attempt's share, after freeing its rest. With no account of it, all of it counts as spent.

        `next_call` is the price of a call that the share could not pay for. The attempt's next share is then larger.
        """
        share = self._reserved.pop(attempt)
        self._spent += share.dollars if committed is None else max(0, committed - share.committed_before)
        if next_call is not None:
            self._needs[attempt] = 2 * max(share.dollars, next_call)
        return share
