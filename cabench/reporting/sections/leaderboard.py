"""Learners ranked among the published ones."""

from cabench.reporting.blocks import Item, Section, Table
from cabench.reporting.summary import Summary


def section(board: Summary) -> Section:
    names = ("leaderboard", "leaderboard-by-class")
    # Beside a user's learners, the published ones are marked in their names.
    mark = {"published": True} if board.table["published"].all() else {}
    tables: list[Item] = [
        Table(name, *shown, only_in_csv=mark)
        for name, shown in zip(names, board.captioned(), strict=False)
    ]
    return Section("leaderboard", "Leaderboard", items=tables)
