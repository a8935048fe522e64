# The study on the pocket model: minutes on a laptop. README.md beside this file explains every key.
annotations: data/annotations.csv
results: results/pocket

backbone:
  name: pocket
  model: data/pocket
  size: 128
controlnets:
  tile: data/pocket/controlnet
  canny: data/pocket/controlnet
  lineart: data/pocket/controlnet
encoder: facebook/dinov2-small

compute:
  device: auto
# Your Slurm site. Empty is the cluster's default.
cluster:
  account: ""
  cpu_partition: ""
  gpu_partition: ""
  gpu_type: ""
  # Any other Snakemake resources, such as {qos: long, constraint: a100}.
  cpu_resources: {}
  gpu_resources: {}

loras:
  azulejo:
    domain: azulejo
training:
  steps: 200
  tiles_per_step: 6
  learning_rate: 0.008
  rank: 4
  alpha: 4
  layers: [cross_attention, convolutions]
  # A model this small forgets its ornament under a plain LoRA, so it learns palette and brushwork only.
  caption_dropout: 0
  label_captions: 0.9
  palette_share: 0.5
  palette_weight: 5
  keep_layout_from: 400

# Small UNets with the symmetry built in, each fine-tuned in full.
networks:
  symmetric: {}

methods:
  base: {}
  lora:
    lora: azulejo
  lora_shrink:
    lora: azulejo
    shrink: {}
  lora_controlnet:
    lora: azulejo
    control:
      - {hint: tile, scale: 0.8, tasks: [img2img]}
      - {hint: lineart, scale: 1.0, tasks: [text2img]}
  structured:
    lora: azulejo
    structure: {}
  symmetric_unet:
    network: symmetric
  # lora_shrink_controlnet:
  #   lora: azulejo
  #   shrink: {}
  #   control:
  #     - {hint: tile, scale: 0.8, tasks: [img2img]}
  #     - {hint: lineart, scale: 1.0, tasks: [text2img]}
controls: [copy, autoencoded, mirrored]

# The marked references get `samples` seeds. Other held-out designs join them, for the verdicts over all tiles.
references: pooled
pool:
  designs: 16
  samples: 2
samples: 16
# Deep Shrink is meant for sizes above the backbone's own, so its claim is also tested at twice the size.
double_size_samples: 8
sampling:
  steps: 20
  guidance: 3
img2img:
  strengths: [0.35]
  prompts: ["{caption}"]
text2img:
  prompts: ["{palette} {domain} tile, {motif} ornament, {symmetry} symmetry"]

protocol:
  prompts:
    - "blue and white {domain} tile, scrolls, {symmetry} symmetry"
    - "blue and white {domain} tile, geometric star, {symmetry} symmetry"
domains:
  # A domain, motif or palette in the prompt would overrule what each LoRA has learnt.
  prompt: "tile, {symmetry} symmetry"
