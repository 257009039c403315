"""Writes tickets.csv: requests to an invented shop's help desk. No customer in it exists."""

import csv
import random
from pathlib import Path

PROBLEMS = {
    "billing": (
        "I was charged twice for {thing}",
        "the invoice for {thing} has the wrong amount",
        "I need a refund for {thing}",
        "my card was declined when I paid for {thing}",
        "the discount is missing from my invoice",
        "why did the price of {thing} go up?",
    ),
    "delivery": (
        "{thing} has not arrived",
        "the courier left {thing} at the wrong address",
        "the parcel with {thing} arrived damaged",
        "tracking says delivered but there is no parcel",
        "can you change the delivery date for {thing}?",
        "{thing} is a week late",
    ),
    "technical": (
        "{thing} will not turn on",
        "the app crashes when I connect {thing}",
        "I cannot log in after the update",
        "{thing} shows an error and restarts",
        "the link to reset my password does not work",
        "how do I install {thing}?",
    ),
}
THINGS = ("the printer", "my order", "the router", "my new phone", "the lamp", "the speaker")
OPENINGS = ("", "", "Hello, ", "Hi, ", "Urgent: ", "Good morning, ", "Once again, ")
ENDINGS = ("", "", " Please help.", " Thanks!", " Call me today.", " This is the second time.")

draw, teams = random.Random(1), list(PROBLEMS)
with Path(__file__).with_name("tickets.csv").open("w", encoding="utf-8", newline="") as file:
    out = csv.writer(file, lineterminator="\n")
    out.writerow(["message", "channel", "days_since_order", "team"])
    for _ in range(450):
        team = draw.choice(teams)
        about = team if draw.random() < 0.88 else draw.choice(teams)  # some are passed on
        problem = draw.choice(PROBLEMS[about]).format(thing=draw.choice(THINGS))
        text = draw.choice(OPENINGS) + problem + ("" if problem.endswith("?") else ".")
        channel = draw.choices(("chat", "email", "phone"), (1 + 2 * (team == "technical"), 2, 1))
        days = round(draw.expovariate(1 / {"billing": 15, "delivery": 6, "technical": 40}[team]))
        out.writerow([text[0].upper() + text[1:] + draw.choice(ENDINGS), *channel, days, team])
