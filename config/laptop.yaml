# A real collection on two cores with no GPU, laid over config.yaml:
#   snakemake -c2 --configfile config/laptop.yaml --config annotations=my-tiles/annotations.csv results=results/mine
results: results/laptop

backbone:
  size: 256
compute:
  seconds_per_step: 0.07

training:
  tiles_per_step: 3
networks:
  symmetric: {}

methods:
  base: {}
  lora:
    lora: azulejo
  symmetric_unet:
    network: symmetric
  lora_shrink: null
  lora_controlnet: null
  structured: null

# The style gap needs about 30 held-out designs to tell two methods apart.
references: pooled
pool:
  designs: 30
  samples: 2
samples: 6
text2img:
  prompts: ["{palette} {domain} tile, {motif} ornament, {symmetry} symmetry"]
