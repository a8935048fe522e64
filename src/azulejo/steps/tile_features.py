"""Measure the real tiles."""

from azulejo.steps.measuring import request, update_table
from azulejo.steps.work import Done, Work

TABLE = "features/tiles.parquet"


def run(work: Work) -> Done:
    tiles = {name: tile for name, tile in sorted(work.tiles.items()) if not tile["set_aside"]}
    requests = [
        request(tile["image"], tile["picture"], tile, work.settings["layings"][name]) for name, tile in tiles.items()
    ]
    labels = [{"id": name, "picture": tile["picture"]} for name, tile in tiles.items()]
    return [update_table(work, work.results / TABLE, labels, requests)], {
        "table": TABLE,
        "encoder": work.model_identity("encoder"),
    }
