# Each rule below runs a step, and `docs/architecture.md` explains what they have in common:
#   job       a file with all that the job needs, which is newer than its outputs exactly when they are stale
#   manifest  a list of all that the job made, so a job that reads many tiles or images takes their manifests as input

RESULTS = study.results
ENV = str(HERE / "envs/azulejo.yaml")

REAL_TILES = {
    "collection": RESULTS / "tiles.parquet",
    "tile_measures": RESULTS / "measures/tiles.parquet",
    "tile_features": RESULTS / "features/tiles.parquet",
}
# Nothing is scored unless the leak check has passed.
SPACE = {"space": RESULTS / "style_space.json", "leak_check": RESULTS / "jobs/leak_check/tiles.json"}
TABLES = ["csci", "style_gap", "summary", "comparisons", "claims", "ranking", "real_values", "double_size"]
FIGURES = ["figure3_csci", "figure4_metrics", "text2img_metrics", "style_gap", "ranking"]


rule listed_file:
    """Let any tile, image or table that a manifest lists be a target, or the input of a rule of yours."""
    input:
        study.maker_of,
    output:
        update(RESULTS / "{file}"),
    log:
        RESULTS / "logs/listed_file/{file}.log",
    wildcard_constraints:
        file=r"(tiles|images|restored|smoke|report/tables)/.+|(lora|networks)/.+/(loss\.(pdf|png)|strip\.png|checkpoints/.+)"
        r"|figures/(own_measures|plate_\w+)\.(pdf|png)|report/(methods\.tex|references\.bib)"
        r"|experiments/(?!user_study/(rate\.html|key\.csv)).+",
    localrule: True
    conda:
        ENV
    shell:
        "touch -c {output:q} 2>{log:q}"
