defaults:
  - shared/command
  - dataset: null # gives the classes and the grid
  - _self_

predictions: ??? # a folder that training or inference wrote
truth: null # labels, in any form that `score` reads
output: null # by default, report.html among the predictions
videos: null # the folder of the videos, if they have moved
threshold: null # where the slider starts; by default, that of events.csv
embed: 20 # megabytes of video that the page may hold

# As in `score`.
head: null
split: null
metric: frames
tolerances: [0, 1, 2, 4]
grid: ${oc.select:dataset.grid,null}

hydra:
  help:
    header: |
      Show predictions over their videos, as one HTML page that opens offline.

        spotting report predictions=OUT
        spotting report predictions=RUN truth=test.json output=report.html
        spotting report predictions=OUT videos=/where/they/are/now embed=0

      Add --cfg job to list every option.
