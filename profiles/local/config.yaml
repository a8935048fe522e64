cores: all
rerun-incomplete: true
keep-going: true
