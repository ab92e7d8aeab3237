defaults:
  - shared/command
  - dataset: null # whose annotations to convert, if no predictions are given
  - _self_

format: e2e # osl or soccernet, for predictions; onnx, for a checkpoint
output: ??? # a folder; for predictions also a .json or .zip file, for a model an .onnx file

checkpoint: null # a run folder or a .pt file
trust: false # let the checkpoint import classes from outside this package

predictions: null # a folder that training or inference wrote, or a file that `score` reads
nms: none # local, greedy or soft
window: null # 1, or 3 for soft
head: action # of each event in OSL JSON
split: test # in the names of E2E-Spot's prediction files

hydra:
  help:
    header: |
      Convert predictions, a data set's annotations or a model to another format.

        spotting export format=soccernet predictions=RUN output=submission.zip
        spotting export format=osl predictions=OUT output=predictions.osl.json
        spotting export format=e2e predictions=RUN output=FOLDER
        spotting export format=e2e dataset=soccernet dataset.root=DIR output=FOLDER
        spotting export format=onnx checkpoint=RUN output=model.onnx

      Add --cfg job to list every option.
