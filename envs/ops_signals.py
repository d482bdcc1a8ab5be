"""A stream of signals from an imaginary cluster, each with the fault that caused it."""

import random
from collections.abc import Iterator
from itertools import count
from typing import Any

NOISE = 0.005
"""The share of signals whose cause is not the one that their features suggest."""
CAUSES = {
    "routine": 55,
    "database_connection_failure": 12,
    "memory_leak": 10,
    "disk_pressure": 8,
    "bad_deploy": 8,
    "upstream_timeout": 7,
}
LATE_CAUSE = "certificate_expiry"

_DATABASES = ["pgbouncer", "postgres"]
_APPS = ["checkout", "search", "gateway", "billing", "mailer"]
_MESSAGES = {
    "routine": ["probe succeeded", "scaled to {n} replicas", "request served in {n} ms"],
    "database_connection_failure": ["connection refused on port 5432", "too many clients ({n})"],
    "memory_leak": ["container killed: out of memory", "heap grew by {n} MB"],
    "disk_pressure": ["no space left on device", "evicted {n} pods"],
    "bad_deploy": ["back-off restarting container", "probe failed with status 500"],
    "upstream_timeout": ["deadline exceeded after {n} ms", "connection reset by peer"],
    LATE_CAUSE: ["handshake failed: certificate has expired", "certificate is not valid"],
}


def ops_signals(
    seed: int = 0, late_from: int | None = None
) -> Iterator[tuple[dict[str, Any], str]]:
    """Endless (features, cause) pairs. From signal `late_from` on, a new kind of fault joins in."""
    rng = random.Random(seed)
    for index in count():
        late = late_from is not None and index >= late_from
        cause = rng.choices([*CAUSES, LATE_CAUSE], [*CAUSES.values(), 6 * late])[0]
        features = _features(cause, rng)
        yield features, rng.choice(list(CAUSES)) if rng.random() < NOISE else cause


def _features(cause: str, rng: random.Random) -> dict[str, Any]:
    # A third of the messages say nothing, so the numbers must be read as well.
    vague = cause != LATE_CAUSE and rng.random() < 1 / 3
    message = "threshold crossed" if vague else rng.choice(_MESSAGES[cause])
    features = {
        "event_type": rng.choice(["metric_pod_restart", "metric_latency", "log_line"]),
        "service": rng.choice(_APPS + _DATABASES),
        "namespace": rng.choice(["default", "production", "staging"]),
        "restart_count": rng.choice([0, 0, 0, 1, 2, 4]),
        "memory_percent": rng.randint(15, 85),
        "disk_percent": rng.randint(10, 85),
        "latency_ms": round(rng.lognormvariate(4.5, 0.6), 1),
        "minutes_since_deploy": rng.randint(1, 3000),
        "message": message.format(n=rng.randint(2, 900)),
    }
    if cause == "database_connection_failure":
        features |= {"service": rng.choice(_DATABASES), "restart_count": rng.randint(6, 25)}
    elif cause == "memory_leak":
        features |= {"memory_percent": rng.randint(88, 100), "restart_count": rng.randint(0, 5)}
    elif cause == "disk_pressure":
        features["disk_percent"] = rng.randint(90, 100)
    elif cause == "bad_deploy":
        features |= {"service": rng.choice(_APPS), "restart_count": rng.randint(5, 20)}
        features["minutes_since_deploy"] = rng.randint(1, 30)
    elif cause == "upstream_timeout":
        features["latency_ms"] = round(rng.uniform(900, 9000), 1)
    return features
