defaults:
  - shared/command
  - _self_

run: ??? # a run folder
root: null # the data set's folder, if it has moved since training
output: null # a JSON file for the choice and all trials
rules: [none, local, greedy, soft]
windows: [1, 2, 3, 4, 6, 8, 12, 16, 25] # in sampled frames

hydra:
  help:
    header: |
      Choose the suppression rule and window on a run's validation predictions.

        spotting tune run=RUN
        spotting tune run=RUN 'rules=[soft]' 'windows=[2,3,4]' output=tuned.json

      Add --cfg job to list every option.
