# The twin: SD1.5's VAE, schedule and noise prediction under a small UNet. Laid over config/config.yaml:
#   snakemake -c2 --configfile tests/twin/config.yaml
results: results/twin

backbone:
  name: twin
  model: tests/twin
  vae: stabilityai/sd-vae-ft-mse@31f26fdeee1355a5c34592e401dd41e45d25a493
  size: 128
controlnets:
  tile: tests/twin/controlnet
  canny: tests/twin/controlnet
  lineart: tests/twin/controlnet

compute:
  model_memory_mb: 4000
  seconds_per_step: 0.3

# As in config/sd15.yaml.
training:
  steps: 1500
  tiles_per_step: 4
  learning_rate: 0.0001
  rank: 16
  alpha: 16
  layers: [self_attention, cross_attention]
  caption_dropout: 0.1
  label_captions: 0
  palette_share: 0
  palette_weight: 0
  keep_layout_from: null

# On 16 x 16 latents, a longer shrink or a stronger hint of lines leaves only blotches.
methods:
  lora_shrink:
    shrink: {share: 0.15}
  lora_controlnet:
    control:
      - {hint: tile, scale: 0.8, tasks: [img2img]}
      - {hint: canny, scale: 0.3, tasks: [text2img]}

# At 7.5 a UNet this small burns its colours.
sampling:
  guidance: 5
# A tile has a 16th of the latents that it has at 512 px, so 0.35 would leave nothing of it.
img2img:
  strengths: [0.15]

# What `snakemake pocket` builds it from.
pocket:
  recipe:
    schedule: sd15
    circular_padding: false
    widths: [64, 64, 96]
    batch: 32
    bfloat16: true
  pictures: 4800
  unet_steps: 5000
  controlnet_steps: 800
