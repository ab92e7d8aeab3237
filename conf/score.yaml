defaults:
  - shared/command
  - dataset: null # gives the classes and the grid
  - _self_

truth: ??? # a CSV, E2E-Spot's JSON, OSL JSON, or SoccerNet's labels as a file, a zip or a folder
predictions: ??? # any of these but a CSV, or a folder that training or inference wrote
output: null # a JSON file for the scores
head: null # which head of an OSL file, if it has several
split: null # which games of a SoccerNet zip or folder, or rows of a CSV, if it holds several splits

metric: frames # or SoccerNet's: tight, loose, at1 ... at5
tolerances: [0, 1, 2, 4] # for `frames`, in sampled frames
grid: ${oc.select:dataset.grid,null} # for the others, in bins a second
team: false # also give team mAP, from each event's `team` of left or right

nms: none # local, greedy or soft
window: null # 1, or 3 for soft

bootstrap: 0 # draws of the videos, for confidence intervals; 1000 is usual
confidence: 0.95
seed: 0
baseline: null # other predictions, over which the gain is given

hydra:
  help:
    header: |
      Score predictions against the truth, by mAP within a tolerance in frames or in seconds.

        spotting score truth=test.json predictions=OUT
        spotting score truth=test.json predictions=OUT/candidates.json.gz nms=soft output=scores.json
        spotting score truth=labels.zip predictions=results.zip dataset=soccernet metric=tight
        spotting score truth=test.json predictions=OUT baseline=OTHER bootstrap=1000

      Add --cfg job to list every option.
