"""Looks into a subscription through the admin API."""

from harness.queues import wait_for


def deliveries(admin, subscription):
    return admin.get(f"/queues/{subscription.name}")["subscription"]["deliveries"]


def await_deliveries(admin, subscription, **figures):
    """Waits until they have these figures, and gives them all."""
    return wait_for(lambda: (now := deliveries(admin, subscription)) and figures.items() <= now.items() and now)


def pause(admin, subscription, paused=True):
    """Holds the messages of every named channel in the backlog."""
    admin.call("PATCH", f"/queues/{subscription.name}/rules", {"Paused": str(paused).lower()}, prefix="*")


def peek(admin, name, **query):
    return admin.get(f"/queues/{name}/messages", **query)["messages"]


def wait_for_backlog(admin, subscription, count=0):
    await_deliveries(admin, subscription, backlog=count)


def wait_for_failure(admin, subscription):
    return wait_for(lambda: deliveries(admin, subscription).get("lastFailure"))


def losses(admin, subscription):
    """How many were dropped and how many dead-lettered, by cause."""
    return {
        each["cause"]: (each["dropped"], each["deadLettered"]) for each in deliveries(admin, subscription)["losses"]
    }
