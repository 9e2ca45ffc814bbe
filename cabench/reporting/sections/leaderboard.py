"""Learners ranked among the published ones."""

from cabench.reporting.blocks import Item, Section, Table
from cabench.reporting.summary import Summary


def section(board: Summary) -> Section:
    table = board.table
    by_class = table.columns.str.contains("_class_")
    files = {
        "leaderboard": table.loc[:, ~by_class],
        "leaderboard-by-class": table[["learner", "published", *table.columns[by_class]]],
    }
    tables: list[Item] = [
        Table(name, *shown, data=files[name])
        for name, shown in zip(files, board.captioned(), strict=False)
    ]
    return Section("leaderboard", "Leaderboard", items=tables)
