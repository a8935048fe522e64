"""Measure the images of one method and reference."""

from azulejo.steps.measuring import request, update_table
from azulejo.steps.work import Done, Work


def run(work: Work) -> Done:
    images, layings = [image for data in work.data("images") for image in data["images"]], work.settings["layings"]
    requests = [
        request(one["image"], one["picture"], work.tiles[one["reference"]], layings[one["reference"]], one["task"])
        for one in images
    ]
    table = work.settings["table"]
    return [update_table(work, work.results / table, images, requests)], {"table": table}
