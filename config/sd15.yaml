# The research page's models, laid over config.yaml: snakemake --profile slurm --configfile config/sd15.yaml
results: results/sd15

backbone:
  name: sd15
  model: stable-diffusion-v1-5/stable-diffusion-v1-5@451f4fe16113bff5a5d2269ed5ad43b0592e9a14
  size: 512
controlnets:
  tile: lllyasviel/control_v11f1e_sd15_tile
  canny: lllyasviel/control_v11p_sd15_canny
  lineart: lllyasviel/control_v11p_sd15_lineart
encoder: laion/CLIP-ViT-B-32-laion2B-s34B-b79K

compute:
  device: gpu
  checkpoint_seconds: 300
  model_memory_mb: 16000
  encoder_memory_mb: 6000
  seconds_per_step: 0.3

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

# It works at 256 px, and its images are enlarged. A GPU affords it a longer training.
networks:
  symmetric:
    training: {steps: 10000}

pool:
  designs: 30
samples: 32
seeds_per_job: 64
sampling:
  guidance: 7.5
