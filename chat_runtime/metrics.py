"""What /metrics reports. Labels never hold a group, a member or any text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.stored = Counter("insight_messages_stored", "New messages committed", registry=registry)
        self.refused = Counter("insight_messages_refused", "Rows the database refused", registry=registry)
        self.queued = Gauge("insight_recorder_queue", "Events waiting to be stored", registry=registry)
        self.bad_events = Gauge("insight_bad_events", "Events refused on the sockets", registry=registry)
        self.accounts = Gauge("insight_accounts_connected", "Accounts that can send", registry=registry)
        self.turns = Counter("insight_turns", "Turns, by how they ended", ["outcome"], registry=registry)
        self.sends = Counter(
            "insight_sends", "Bubbles, by what became of them", ["outcome"], registry=registry
        )
        self.context_seconds = Histogram(
            "insight_context_seconds", "Time to build a turn's context", buckets=_SECONDS, registry=registry
        )
