name: spotting
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - -e .[cu12,dev]
