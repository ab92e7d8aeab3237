defaults:
  - shared/command
  - dataset: ???
  - _self_

format: e2e
output: ??? # a folder

hydra:
  help:
    header: |
      Convert a data set's annotations to E2E-Spot's JSON.

        spotting export format=e2e dataset=soccernet dataset.root=DIR output=OUT

      Add --cfg job to list every option.
