defaults:
  - shared/command
  - dataset: null # gives the classes
  - _self_

truth: ??? # E2E-Spot's JSON, OSL JSON, or one SoccerNet label file
predictions: ??? # E2E-Spot's form, as .json or .json.gz
output: null # a JSON file for the scores
head: null # which head of an OSL file, if it has several
metric: frames
tolerances: [0, 1, 2, 4]
nms: none # local, greedy or soft
window: null # 1, or 3 for soft

hydra:
  help:
    header: |
      Score predictions against the truth, by mAP within a tolerance in frames.

        spotting score truth=test.json predictions=OUT/predictions.json
        spotting score truth=test.json predictions=OUT/candidates.json.gz nms=soft output=scores.json

      Add --cfg job to list every option.
