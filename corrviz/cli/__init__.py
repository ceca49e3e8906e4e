"""The `corrviz` command. Its modules import nothing heavy until a command runs."""

from corrviz.cli.app import app
from corrviz.cli.apply import apply
from corrviz.cli.assess import assess
from corrviz.cli.common import Commands
from corrviz.cli.evaluate import evaluate
from corrviz.cli.gather import gather
from corrviz.cli.samples import samples
from corrviz.cli.search import search
from corrviz.cli.show import show
from corrviz.cli.sql import sql

main = Commands(
    "corrviz",
    commands=[app, search, show, assess, apply, sql, evaluate, gather, samples],
    help="Find the OR, AND and XOR combinations of columns that correlate most with a target.",
    epilog="To try it: corrviz search --sample telco_churn",
)
